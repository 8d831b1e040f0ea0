#include "engine/text/tokenizer.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/splitters.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <ctime>

namespace headscope::test {
namespace {

fs::path tokenizerFolder(const std::string& name) {
    return fixtureFolder() / "tokenizers" / name;
}

/// A copy of a tiny tokenizer's files.
struct Copy {
    explicit Copy(const std::string& name) { fs::copy(tokenizerFolder(name), folder); }

    /// Merges JSON into a file, which need not exist.
    const Copy& patch(const std::string& name, const std::string& changes) const {
        if (!fs::exists(folder / name))
            writeFileAtomically(folder / name, "{}");
        Scratch::patchJson(folder / name, changes);
        return *this;
    }

    auto load(const TokenizerOptions& options = {}) const { return Tokenizer::load(folder, options); }

    Scratch scratch;
    fs::path folder = scratch.path("tokenizer");
};

std::string copiesOf(const std::string& text, std::size_t bytes) {
    std::string result;
    while (result.size() < bytes)
        result += text;
    return result;
}

} // namespace

class TokenizerTest : public QObject {
    Q_OBJECT

    const Config m_answers = Config::read(tokenizerFolder("answers.json"));

private slots:
    void givesTransformersIds_data() { Fixture::addFamilies(); }
    void givesTransformersIds() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        const auto& options = fixture.request.modelOptions;
        const auto tokenizer =
            Tokenizer::load(fixture.request.model, {"", options.sourceLanguage, options.targetLanguage});
        QVERIFY(!fixture.expected["tokenized"].items().empty());
        for (const auto& item : fixture.expected["tokenized"].items()) {
            const auto text = item["text"].text();
            QVERIFY2(tokenizer->encode(text).ids == item["source"].integers(), text.c_str());
            QVERIFY2(tokenizer->encode(text, {.side = Side::Target}).ids == item["target"].integers(), text.c_str());
        }
        for (const auto& item : fixture.expected["truncated_pairs"].items())
            QCOMPARE(tokenizer->encode(item["text"].text(), {.pair = item["pair"].text(), .maxTokens = 12}).ids,
                     item["ids"].integers());
    }

    void readsEachLayoutOfFilesAsTransformersDoes_data() {
        QTest::addColumn<QString>("name");
        for (const auto& name : m_answers["cases"].keys())
            QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }
    void readsEachLayoutOfFilesAsTransformersDoes() {
        QFETCH(const QString, name);
        const auto expected = m_answers["cases"][name.toStdString()];
        const Copy copy(expected["base"].text());
        for (const auto& file : texts(expected["without"]))
            fs::remove(copy.folder / file);
        for (const auto& file : expected["changes"].keys())
            copy.patch(file, expected["changes"][file].spelling());
        const auto languages = texts(expected["languages"]);
        const auto tokenizer = copy.load({{}, languages[0], languages[1]});

        const auto inputs = texts(m_answers["texts"]);
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            const auto ids = tokenizer->encode(inputs[index]).ids;
            QVERIFY2(ids == expected["ids"].items().at(index).integers(), inputs[index].c_str());
            QCOMPARE(tokenizer->decode(ids), texts(expected["decoded"]).at(index));
        }
        QCOMPARE(tokenizer->pieces(tokenizer->encode(inputs[3]).ids, Side::Source), texts(expected["pieces"]));
        QCOMPARE(tokenizer->encode("Brücke", {.side = Side::Target}).ids, expected["target"].integers());
        const auto pair = tokenizer->encode("a b c d e f g h", {.pair = "i j", .maxTokens = 9});
        QCOMPARE(pair.ids, expected["pair"].integers());
        QCOMPARE(pair.segments, expected["segments"].integers());
        QCOMPARE(tokenizer->decode(expected["random_ids"].integers()), expected["random_decoded"].text());
        QCOMPARE(tokenizer->maskToken().value_or(-1), expected["mask"].integer(-1));
    }

    void obeysTheSettingsThatChangeWhatAModelReads() {
        const Copy copy("../bert");
        const auto with = [&copy](const char* settings) {
            return copy.patch("tokenizer_config.json", settings).load();
        };
        QCOMPARE(with("{}")->encode("a", {.pair = "b"}).segments.back(), 1);
        QCOMPARE(with(R"({"tokenizer_class": "TokenizersBackend"})")->encode("a", {.pair = "b"}).segments.back(), 0);
        QCOMPARE(with(R"({"model_input_names": ["token_type_ids"]})")->encode("a", {.pair = "b"}).segments.back(), 1);
        QCOMPARE(with(R"({"model_max_length": null, "max_len": 77})")->maxTokens(), 77);
        const auto left = with(R"({"truncation_side": "left", "model_max_length": 4})");
        QCOMPARE(left->encode("a b c", {.maxTokens = left->maxTokens()}).ids, left->encode("b c").ids);
    }

    void takesTheModelTypeFromTheCallerWhereTheFolderHasNone() {
        const Copy copy("roberta");
        const auto expected = copy.load()->encode("The bridge").ids;
        copy.patch("tokenizer_config.json", R"({"tokenizer_class": null})");
        copy.patch("tokenizer.json", R"({"post_processor": null})");
        QCOMPARE(copy.load({"bart"})->encode("The bridge").ids, expected);
        QCOMPARE(copy.load()->encode("The bridge").size(), std::ssize(expected) - 2);
        VERIFY_CONTAINS(refusalOf([&] { copy.load({"albert"}); }), "'albert' model is not supported");
    }

    void countsNeitherPrefixNorFrameAsContent() {
        const auto tokenizer = Tokenizer::load(fixtureFolder() / "t5");
        const auto encoding = tokenizer->encode("The bridge", {.prefix = "translate: "});
        QCOMPARE(std::ranges::count(encoding.isContent, true), tokenizer->encode("The bridge").size() - 1);
        QVERIFY(!encoding.isContent.front() && !encoding.isContent.back());
        QCOMPARE(Tokenizer::load(tokenizerFolder("roberta"))->encode("a", {.pair = "</s>"}).isContent,
                 (std::vector{false, true, false, false, true, false}));
    }

    void showsBytesAsTheCharactersOfWhichTheyArePart() {
        for (const char* name : {"gpt2", "gemma3"}) {
            const auto tokenizer = Tokenizer::load(tokenizerFolder(name));
            auto ids = tokenizer->encode("é a\n").ids;
            ids.erase(ids.begin(), ids.end() - 4);
            QCOMPARE(tokenizer->shownPieces(ids, Side::Source), (std::vector<std::string>{"é", "é", "▁a", "↵"}));
        }
    }

    void givesValidTextForAnyLoneId() {
        for (const char* name : {"gpt2", "llama", "m2m100"}) {
            const auto tokenizer = Tokenizer::load(tokenizerFolder(name));
            for (TokenId id = -1; id <= tokenizer->vocabulary(Side::Target).size(); ++id)
                QVERIFY(isValidUtf8(tokenizer->decode({id}) + tokenizer->shownPieces({id}, Side::Target).front()));
        }
    }

    /// The pieces and their scores are T5's. SentencePiece 0.1 puts the short pieces last.
    void breaksTiesAsTheLatestSentencePieceDoes() {
        using Pieces = std::vector<std::string>;
        const auto search = sentencePieceSearch({{"▁No", -8.770307540893555},
                                                 {".", -3.5449328422546387},
                                                 {"......", -12.076404571533203},
                                                 {"o", -5.925558090209961},
                                                 {"oooo", -12.285419464111328}});
        QCOMPARE(search("▁No......."), (Pieces{"▁No", ".", "......"}));
        QCOMPARE(search("▁Nooooooo"), (Pieces{"▁No", "o", "o", "oooo"}));
        QCOMPARE(search("▁No日本."), (Pieces{"▁No", "日本", "."}));
    }

    void choosesLanguagesFromTheOptionsOrElseTheSettings() {
        for (const auto& [name, english, german, token, count] :
             {std::tuple{"m2m100", "en", "de", "__de__", 100}, {"nllb", "eng_Latn", "deu_Latn", "deu_Latn", 202}}) {
            const Copy copy(name);
            const auto unchosen = copy.load();
            const auto id = unchosen->vocabulary(Side::Source).require(token);
            QCOMPARE(std::ssize(unchosen->languages()), count);
            QVERIFY(!unchosen->targetLanguageToken());
            VERIFY_CONTAINS(QString::fromStdString(unchosen->adviceOn("a").value_or("")), english);

            const auto chosen = copy.load({{}, english, german});
            QCOMPARE(chosen->targetLanguageToken(), id);
            QVERIFY(!chosen->adviceOn("a"));

            copy.patch("tokenizer_config.json",
                       replaceAll(R"({"src_lang": "CODE", "tgt_lang": "CODE"})", "CODE", german));
            QCOMPARE(copy.load()->encode("a").ids.front(), id);
            QCOMPARE(copy.load()->targetLanguageToken(), id);
            QCOMPARE(copy.load({{}, english})->encode("a").ids, chosen->encode("a").ids);
        }
        QVERIFY(Tokenizer::load(tokenizerFolder("gpt2"))->languages().empty());
    }

    void suggestsCodesNearAnUnknownLanguage() {
        const auto refusal = [](const char* name, const char* source, const char* target) {
            return refusalOf([&] { Tokenizer::load(tokenizerFolder(name), {{}, source, target}); });
        };
        VERIFY_CONTAINS(refusal("nllb", "", "de"), "target language 'de'");
        VERIFY_CONTAINS(refusal("nllb", "", "de"), "nearest are deu_Latn");
        VERIFY_CONTAINS(refusal("nllb", "fra_latin", ""), "nearest are fra_Latn");
        VERIFY_CONTAINS(refusal("m2m100", "deu_Latn", ""), "nearest are de,");
    }

    void refusesByNameWhatIsUnsupportedOrDamaged_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("changes");
        QTest::addColumn<QString>("complaint");
        const auto row = [](const char* name, const char* file, const QString& changes, const char* complaint) {
            QTest::newRow(complaint) << name << file << changes << complaint;
        };
        const auto definition = [&row](const QString& changes, const char* complaint) {
            row("llama3", "tokenizer.json", changes, complaint);
        };
        const auto regex = [&definition](const QString& expression, const char* complaint) {
            definition(QString(R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "%1"}}})").arg(expression),
                       complaint);
        };
        definition(R"({"normalizer": {"type": "Nmt"}})", "Nmt");
        definition(R"({"pre_tokenizer": {"type": "UnicodeScripts"}})", "UnicodeScripts");
        definition(R"({"post_processor": {"type": "Novel"}})", "Novel");
        definition(R"({"decoder": {"type": "CTC"}})", "CTC");
        definition(R"({"model": {"type": "WordLevel"}})", "WordLevel");
        definition(R"({"model": {"dropout": 0.1}})", "dropout");
        definition(R"({"model": {"end_of_word_suffix": "</w>"}})", "end_of_word_suffix");
        definition(R"({"model": {"vocab": {"a": -1}}})", "vocab.a (-1)");
        definition(R"({"model": {"vocab": {"a": 4000000000}}})", "vocab.a (4000000000)");
        definition(R"({"model": {"merges": ["a b c"]}})", "should be two pieces");
        definition(R"({"model": {"merges": [["a", "zzz"]]}})", "needs the piece 'zzz'");
        definition(R"({"post_processor": {"type": "TemplateProcessing", "single": []}})", "one place for each text");
        definition(R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "BAAAAAAAAH8A"}})",
                   "character map");
        definition(R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "?"}})", "precompiled_charsmap");
        definition(QString(R"({"normalizer": {"type": "Replace", "pattern": {"String": "a"}, "content": "%1"}})")
                       .arg(QString(64, 'a')),
                   "times as long");
        regex("(a", "is not a regular expression");
        regex("[a&&b]", "uses &&");
        regex("a*", "can match an empty text");
        regex("(a|aa)+$", "takes too long");
        row("llama3", "tokenizer_config.json", R"({"tokenizer_class": "AlbertTokenizer"})", "AlbertTokenizer");
        row("llama3", "tokenizer_config.json", R"({"tokenizer_class": "BertTokenizer"})", "holds a BPE vocabulary");
        row("llama3", "tokenizer_config.json", R"({"split_special_tokens": true})", "split_special_tokens");
        row("../t5", "tokenizer_config.json", R"({"extra_ids": 4000000000})", "extra_ids");
        row("m2m100", "tokenizer_config.json", R"({"sp_model_kwargs": {"enable_sampling": true}})", "sp_model_kwargs");
    }
    void refusesByNameWhatIsUnsupportedOrDamaged() {
        QFETCH(const QString, name);
        QFETCH(const QString, file);
        QFETCH(const QString, changes);
        QFETCH(const QString, complaint);
        const Copy copy(name.toStdString());
        copy.patch(file.toStdString(), changes.toStdString());
        VERIFY_CONTAINS(refusalOf([&] { copy.load()->encode(std::string(60, 'a') + '!'); }), complaint);
    }

    void namesADamagedFileThatStandsInForTokenizerJson() {
        for (const auto& [name, file] : {std::pair{"gpt2", "merges.txt"}, {"llama", "tokenizer.model"}}) {
            const Copy copy(name);
            fs::remove(copy.folder / "tokenizer.json");
            writeFileAtomically(copy.folder / file, "nonsense");
            VERIFY_CONTAINS(refusalOf([&] { copy.load(); }), file);
            fs::remove(copy.folder / file);
            VERIFY_CONTAINS(refusalOf([&] { copy.load(); }), file);
        }
    }

    void takesLinearTimeOverOneLongWord_data() {
        QTest::addColumn<QString>("name");
        for (const char* name :
             {"../bert", "../marian", "qwen2", "gemma3", "modernbert", "xlm-roberta", "m2m100", "nllb"})
            QTest::newRow(name) << name;
    }
    void takesLinearTimeOverOneLongWord() {
        QFETCH(const QString, name);
        const auto tokenizer = Tokenizer::load(tokenizerFolder(name.toStdString()));
        // Processor time, which other programs do not lengthen. Quadratic time would grow 256-fold.
        const auto ticksFor = [&](const std::string& text) {
            const auto start = std::clock();
            tokenizer->decode(tokenizer->encode(text).ids);
            return std::clock() - start;
        };
        constexpr auto noise = CLOCKS_PER_SEC / 10;
        for (const char* unit : {"the", " ", "\u0301\u0323", "<mask> "})
            QVERIFY2(ticksFor(copiesOf(unit, 16 << 14)) < 64 * ticksFor(copiesOf(unit, 1 << 14)) + noise, unit);
    }
};

REGISTER_SUITE(TokenizerTest);

} // namespace headscope::test

#include "tokenizertest.moc"
