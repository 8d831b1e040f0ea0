#include "engine/text/tokenizer.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

void verifyIds(const Tokenizer& tokenizer, const Config& expected) {
    QVERIFY(!expected["tokenized"].items().empty());
    for (const auto& item : expected["tokenized"].items()) {
        const auto text = item["text"].text();
        QVERIFY2(tokenizer.encode(text).ids == item["source"].integers(), text.c_str());
        QVERIFY2(tokenizer.encode(text, {.side = Side::Target}).ids == item["target"].integers(), text.c_str());
    }
    for (const auto& item : expected["truncated_pairs"].items())
        QCOMPARE(tokenizer.encode(item["text"].text(), {.pair = item["pair"].text(), .maxTokens = 12}).ids,
                 item["ids"].integers());
}

} // namespace

class TokenizerTest : public QObject {
    Q_OBJECT

private slots:
    void givesTransformersIds_data() { Fixture::addFamilies(); }
    void givesTransformersIds() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        verifyIds(*Tokenizer::load(fixture.request.model), fixture.expected);
    }

    void readsT5FromItsSentencePieceModelAlone() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("t5");
        fs::remove(folder / "tokenizer.json");
        verifyIds(*Tokenizer::load(folder), Fixture("t5").expected);
    }

    void obeysTheSettingsThatChangeWhatAModelReads() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("bert");
        const auto with = [&folder](const char* settings) {
            Scratch::patchJson(folder / "tokenizer_config.json", settings);
            return Tokenizer::load(folder);
        };
        QCOMPARE(with("{}")->encode("a", {.pair = "b"}).segments.back(), 1);
        QCOMPARE(with(R"({"tokenizer_class": "TokenizersBackend"})")->encode("a", {.pair = "b"}).segments.back(), 0);
        QCOMPARE(with(R"({"model_input_names": ["token_type_ids"]})")->encode("a", {.pair = "b"}).segments.back(), 1);
        const auto left = with(R"({"truncation_side": "left", "model_max_length": 4})");
        QCOMPARE(left->encode("a b c", {.maxTokens = left->maxTokens()}).ids, left->encode("b c").ids);
        VERIFY_CONTAINS(refusalOf([&] { with(R"({"split_special_tokens": true})"); }), "split_special_tokens");
    }

    void countsNeitherPrefixNorFrameAsContent() {
        const auto tokenizer = Tokenizer::load(fixtureFolder() / "t5");
        const auto encoding = tokenizer->encode("The bridge", {.prefix = "translate: "});
        QCOMPARE(std::ranges::count(encoding.isContent, true), tokenizer->encode("The bridge").size() - 1);
        QVERIFY(!encoding.isContent.front() && !encoding.isContent.back());
    }
};

static const bool isRegistered = registerSuite<TokenizerTest>();

} // namespace headscope::test

#include "tokenizertest.moc"
