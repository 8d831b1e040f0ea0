#include "engine/api/textfiles.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/task/bleu.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

Config sacreBleuTokens() {
    return Config::read(fixtureFolder() / "bleu-tokenizers.json");
}

QString adviceOn(const std::string& reference, BleuTokenizer tokenizer) {
    return bleuTokenizerAdvice({{.references = {reference}}}, tokenizer).value_or("").c_str();
}

} // namespace

class BleuTokenizerTest : public QObject {
    Q_OBJECT

private slots:
    void splitsAsSacreBleuDoes() {
        for (const auto tokenizer : bleuTokenizers) {
            const auto fixture = sacreBleuTokens()[std::string(bleuTokenizerName(tokenizer))];
            const auto sentences = texts(fixture["sentences"]);
            const auto expected = fixture["tokens"].items();
            QVERIFY(!sentences.empty() && sentences.size() == expected.size());
            for (std::size_t index = 0; index < sentences.size(); ++index) {
                std::vector<std::string> words;
                for (const auto& word : tokenizeForBleu(sentences[index], tokenizer))
                    words.push_back(encodeUtf8(word));
                QCOMPARE(join(words, " "), join(texts(expected[index]), " "));
            }
        }
    }

    void scoresFilesWithTheChosenTokenizer() {
        const Scratch scratch;
        const auto fixture = sacreBleuTokens();
        const auto hypotheses = scratch.write("hyp", join(texts(fixture["hypotheses"]), "\n"));
        std::vector<fs::path> references;
        for (const auto& lines : fixture["references"].items())
            references.push_back(scratch.write(concat("ref", references.size()), join(texts(lines), "\n")));
        for (const auto tokenizer : bleuTokenizers) {
            const auto expected = fixture[std::string(bleuTokenizerName(tokenizer))];
            const auto scores = scoreTranslations(hypotheses, references, tokenizer);
            VERIFY_CLOSE(scores.bleu, expected["bleu"].number(), 1e-9);
            QCOMPARE(scores.bleuSignature, expected["signature"].text());
        }
    }

    void warnsOfScriptsThatTheTokenizerDoesNotSplit() {
        const std::string chinese = "今天的GDP数据很好。";
        VERIFY_CONTAINS(adviceOn(chinese, BleuTokenizer::Standard), "--tokenize zh");
        VERIFY_CONTAINS(adviceOn(chinese, BleuTokenizer::International), "--tokenize zh");
        QCOMPARE(adviceOn(chinese, BleuTokenizer::Chinese), "");
        for (const auto* text :
             {"東京タワーは高いです。", "안녕하세요 세계", "ภาษาไทยไม่มีช่องว่าง", "ພາສາລາວ", "ភាសាខ្មែរ", "မြန်မာဘာသာ"}) {
            VERIFY_CONTAINS(adviceOn(text, BleuTokenizer::Standard), "--tokenize char");
            VERIFY_CONTAINS(adviceOn(text, BleuTokenizer::Chinese), "--tokenize char");
            QCOMPARE(adviceOn(text, BleuTokenizer::Character), "");
        }
    }

    void leavesSpacedTextWithoutAWarning() {
        for (const auto* text : {"", "Die Stadt 北京 ist groß.", "今天 的 数据 很 好 。"})
            QCOMPARE(adviceOn(text, BleuTokenizer::Standard), "");
    }

    void warnsOfTextThatIsTokenisedAlready() {
        const auto notesOn = [](int tokenised, int plain) {
            const Scratch scratch;
            std::string lines, translations;
            for (int line = 0; line < tokenised + plain; ++line) {
                lines += line < tokenised ? "Das ist gut .\n" : "Das ist gut.\n";
                translations += "Gut.\n";
            }
            return scoreTranslations(scratch.write("out", translations), {scratch.write("de", lines)}, std::nullopt)
                .notes;
        };
        VERIFY_CONTAINS(notesOn(100, 900).at(0).c_str(), "100 lines end in a space and a full stop");
        VERIFY_CONTAINS(notesOn(20, 5).at(0).c_str(), "tokenised");
        QVERIFY(notesOn(99, 900).empty());
        QVERIFY(notesOn(3, 0).empty());
    }

    void passesTheWarningOnWithTheScores() {
        const Scratch scratch;
        const auto path = scratch.write("zh", "今天很热。\n");
        VERIFY_CONTAINS(scoreTranslations(path, {path}, BleuTokenizer::Standard).notes.at(0).c_str(), "--tokenize zh");
        QVERIFY(scoreTranslations(path, {path}, BleuTokenizer::Chinese).notes.empty());
    }
};

REGISTER_SUITE(BleuTokenizerTest);

} // namespace headscope::test

#include "bleutokenizertest.moc"
