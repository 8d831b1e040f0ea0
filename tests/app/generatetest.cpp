#include "engine/analyses/generate/generate.h"
#include "engine/analyses/attention/attention.h"
#include "engine/core/strings.h"
#include "engine/model/search/nexttoken.h"
#include "tests/support/cli.h"
#include "tests/support/driver.h"

#include <QPlainTextEdit>
#include <QSpinBox>

namespace headscope::test {
namespace {

constexpr auto storyOpening = "The old bridge will be closed";

Answer generated(const QString& model, const QString& options = {}) {
    return run(
        QStringList{"generate", "--model", model, "--text", storyOpening, "--max-new-tokens", "12", "--threads", "1"} +
        QProcess::splitCommand(options));
}

std::vector<Reply> repliesOf(BlockingSession& session, const WorkspaceHandle& workspace, const std::string& text,
                             const std::string& off, int tokens) {
    return session.collect<Reply>(createReplyJob, workspace,
                                  ReplyRequest{.text = text, .mask = maskOf(workspace, off), .maxNewTokens = tokens});
}

QString chatModel(const Scratch& scratch, const std::string& source) {
    const auto folder = scratch.copyModel("qwen2");
    scratch.write("qwen2/chat_template.jinja", source);
    return folder.c_str();
}

} // namespace

/// taskcasestest holds greedy replies to Transformers'.
class GenerateTest : public QObject {
    Q_OBJECT

private slots:
    void theCacheGivesWhatReadingEverythingAgainDoes_data() { Fixture::addCausalModels(); }
    void theCacheGivesWhatReadingEverythingAgainDoes() {
        QFETCH(const QString, family);
        // Patching a head from the same prompt changes nothing, and uses no cache.
        const auto json =
            generated(family, QString("--json --off dec.0.* --ablation patch --corrupted \"%1\"").arg(storyOpening))
                .json();
        QCOMPARE(json["ids"].integers(), json["baseline_ids"].integers());
        QVERIFY(json["ids"].integers().size() > 1);
        QVERIFY(generated(family, "--json --off dec.0.*,dec.1.*").json()["ids"].integers() != json["ids"].integers());
    }

    void aLongPromptIsReadInStepsAndTheReplyComesTokenByToken() {
        std::string text;
        while (text.size() < 2500)
            text += storyOpening;
        BlockingSession inSteps(Pace::Interactive), atOnce;
        const auto steps =
            repliesOf(inSteps, inSteps.open({.model = Fixture("qwen2").request.model}), text, "dec.1.*", 6);
        QVERIFY(steps.front().promptTokens > 512);
        QCOMPARE(steps.size(), 6U);
        for (std::size_t step = 0; step < steps.size(); ++step)
            QVERIFY(steps[step].ids.size() == step + 1 && steps[step].isFinished == (step == 5));
        QCOMPARE(
            steps.back().ids,
            repliesOf(atOnce, atOnce.open({.model = Fixture("qwen2").request.model}), text, "dec.1.*", 6).back().ids);
    }

    void standInsServeWhileItWrites() {
        const auto idsWith = [](const QString& kind) {
            return generated("llama", "--json --off dec.0.*,dec.1.* --ablation " + kind +
                                          (kind == "zero" ? "" : " --reference-data llama.tsv"))
                .json()["ids"]
                .integers();
        };
        QCOMPARE((std::set{idsWith("zero"), idsWith("mean"), idsWith("resample")}).size(), 3U);
    }

    void drawsFollowTheSoftmaxOfTheCandidates() {
        constexpr int draws = 20'000;
        const GenerationConfig rules{.sampling = {1, 0, 1}};
        const auto sharesOf = [&rules](Sampling sampling) {
            std::array<double, 4> shares{};
            for (; sampling.seed < draws; ++sampling.seed)
                shares.at(pickNextToken({std::log(0.1F), std::log(0.4F), std::log(0.2F), std::log(0.3F)}, {}, 3, rules,
                                        sampling)) += 1.0 / draws;
            return shares;
        };
        for (const auto& [sampling, wanted] : std::vector<std::pair<Sampling, std::array<double, 4>>>{
                 {{}, {0.1, 0.4, 0.2, 0.3}},
                 {{.temperature = 0.5}, {1.0 / 30, 16.0 / 30, 4.0 / 30, 0.3}},
                 {{.topK = 2}, {0, 4.0 / 7, 0, 3.0 / 7}},
                 {{.topP = 0.75}, {0, 4.0 / 9, 2.0 / 9, 3.0 / 9}},
                 {{.temperature = 0}, {0, 1, 0, 0}}})
            for (std::size_t token = 0; const double share : sharesOf(sampling))
                VERIFY_CLOSE(share, wanted.at(token++), 0.012);
    }

    void aSeedRepeatsItsDraw() {
        const auto drawn = [](const QString& options) {
            return generated("gpt2", "--json " + options).json()["ids"].integers();
        };
        QCOMPARE(drawn("--do-sample --seed 3"), drawn("--temperature 1 --seed 3"));
        QCOMPARE((std::set{drawn(""), drawn("--do-sample --seed 3"), drawn("--do-sample --seed 4"),
                           drawn("--do-sample --seed 3 --draw 1")})
                     .size(),
                 4U);
    }

    void theTerminalGetsTheReplyAloneAndNoCommands() {
        const auto reply = QString::fromStdString(generated("mistral", "--json").json()["output"].text());
        const auto printed = generated("mistral").output;
        const auto lettersOf = [](QString text) { return text.remove(QRegularExpression("[^a-zA-Z]")); };
        QVERIFY(!lettersOf(reply).isEmpty());
        QCOMPARE(lettersOf(printed), lettersOf(reply));
        for (int seed = 0; seed < 4; ++seed)
            QVERIFY(!generated("gpt2", QString("--temperature 99 --top-k 0 --seed %1").arg(seed))
                         .output.contains(QRegularExpression("[\\x00-\\x09\\x0b-\\x1f]")));
        VERIFY_CONTAINS(generated("mistral", "--off dec.0.1").output,
                        "With all heads:\n" + printed + "\nWith 1 head off:\n");
    }

    void theTemplateIsUsedUnlessItIsSwitchedOffOrTheTextHasItAlready() {
        const Scratch scratch;
        const auto model =
            chatModel(scratch, "{% for m in messages %}<|im_start|>{{ m.role }} {{ m.content }}<|im_end|>{% endfor %}");
        const auto replyTo = [&model](const QString& text) {
            return run({"generate", "--model", model, "--text", text, "--max-new-tokens", "12", "--json"}).json();
        };
        const auto asTurn = generated(model, "--json --system Hi").json();
        const auto typed =
            replyTo(QString("<|im_start|>system Hi<|im_end|><|im_start|>user %1<|im_end|>").arg(storyOpening));
        QVERIFY(asTurn["chat"].flag() && !typed["chat"].flag());
        QCOMPARE(asTurn["ids"].integers(), typed["ids"].integers());
        QCOMPARE(generated(model, "--json --chat no").json()["ids"].integers(),
                 generated("qwen2", "--json").json()["ids"].integers());
    }

    void aChatGoesOnFromTheOriginalsRepliesAndItsAttentionCoversThem() {
        const Scratch scratch;
        const auto model =
            chatModel(scratch, "{% for m in messages %}<|im_start|>{{ m.role }} {{ m.content }}<|im_end|>{% endfor %}");
        const auto replyTo = [&model](const QStringList& options) {
            return toQString(run(QStringList{"generate", "--model", model, "--max-new-tokens", "6", "--json"} + options)
                                 .json()["output"]
                                 .text());
        };
        Driver user;
        user.launch({.model = model.toStdString()});
        user.find<QSpinBox>("replyLength")->setValue(6);
        const auto latest = [&user] { return *user.desk().document.study().latest<GenerateAnalysis>(); };
        for (const auto* text : {"Hello, you", storyOpening}) {
            user.enter("sentence", text);
            user.press("run");
            QTRY_VERIFY(user.text("finding").startsWith("No head is off"));
        }
        const auto first = replyTo({"--text", "Hello, you"});
        const auto read = "<|im_start|>user Hello, you<|im_end|><|im_start|>assistant " + first +
                          "<|im_end|><|im_start|>user " + storyOpening + "<|im_end|>";
        QCOMPARE(toQString(latest().before.prompt), read);
        const auto second = toQString(latest().before.text);
        QCOMPARE(second, replyTo({"--text", read}));
        QCOMPARE(second, replyTo({"--turn", "Hello, you", "--turn", first, "--text", storyOpening}));
        const auto& attention = *user.desk().document.study().latest<AttentionAnalysis>();
        QVERIFY(attention.request.isBare && toQString(attention.request.text) == read + second);
        VERIFY_CONTAINS(user.text("chatHistory"), "You: Hello, you");
        QCOMPARE(user.find<QPlainTextEdit>("sentence")->textCursor().selectedText(), storyOpening);

        user.press("newChat");
        QTRY_VERIFY(latest().turns.empty() && latest().before.isFinished);
        QCOMPARE(toQString(latest().before.text), replyTo({"--text", storyOpening}));
        QVERIFY(!user.sees("chatHistory"));
    }

    void aBareTextGetsNoStartToken() {
        const auto tokensOf = [](const QString& options) {
            return run("attention --model llama --text city --json " + options).json()["tokens"].items().size();
        };
        QCOMPARE(tokensOf("--bare") + 1, tokensOf(""));
        VERIFY_CONTAINS(run("attention --model bert --text city --bare").errors, "causal language model");
    }

    void whatCannotBeWrittenIsRefusedWithTheCause() {
        const Scratch scratch;
        const auto model = chatModel(scratch, "{% include 'other' %}");
        for (const auto& [answer, cause] : std::vector<std::pair<Answer, QString>>{
                 {generated("t5"), "Only a causal language model"},
                 {generated("gpt2", "--chat yes"), "has no chat template"},
                 {generated("gpt2", "--system Hi"), "needs a chat template"},
                 {generated("gpt2", "--turn Hi --turn Ho"), "need a chat template"},
                 {generated("gpt2", "--turn Hi"), "needs the model's answer"},
                 {generated("gpt2", "--top-p 2"), "--top-p"},
                 {generated("gpt2", "--max-length 4"), "leaves no room"},
                 {generated("gpt2", "--off dec.0.0 --ablation patch"), "--corrupted"},
                 {generated(model), "include"}}) {
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, cause);
        }
        QCOMPARE(generated(model, "--chat no").status, 0);
    }

    void bothRepliesStandSideBySideAndFollowEachClick() {
        Driver user;
        user.launch(Fixture("mistral").request);
        user.goTo("Try it");
        const auto replyIn = [&user](const char* name) { return user.find<QPlainTextEdit>(name)->toPlainText(); };
        const auto expected = [](const QString& options) {
            QTextDocument document(toQString(generated("mistral", "--json " + options).json()["output"].text()));
            return document.toPlainText();
        };
        user.find<QSpinBox>("replyLength")->setValue(12);
        user.enter("sentence", storyOpening);
        user.press("run");
        QCOMPARE(user.text("editedReplyStatus"), "Writing…");
        QTRY_COMPARE(user.text("editedReplyStatus"), "12 tokens, cut off at the limit");
        QCOMPARE(replyIn("originalReply"), expected(""));
        QCOMPARE(replyIn("editedReply"), expected(""));

        user.clickRowLabel({AttentionKind::Decoder, 0});
        QVERIFY(replyIn("editedReply").isEmpty() && replyIn("originalReply") == expected(""));
        QTRY_VERIFY(user.text("editedReplyStatus").contains("tokens"));
        QCOMPARE(replyIn("editedReply"), expected("--off dec.0.*"));
        QVERIFY(replyIn("editedReply") != replyIn("originalReply"));

        user.find<QSpinBox>("replyLength")->setValue(4000);
        user.press("run");
        QTRY_COMPARE(user.text("editedReplyStatus"), "Stopped before its end");

        user.launch(Fixture("bert").request);
        user.goTo("Try it");
        QVERIFY(!user.sees("replies"));
    }
};

REGISTER_SUITE(GenerateTest);

} // namespace headscope::test

#include "generatetest.moc"
