#include "engine/analyses/contrasts/contrasttokens.h"
#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "engine/probe/referencejob.h"
#include "engine/probe/scorejob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

using Texts = std::vector<std::string>;

const auto* const causal = causalLanguageModelling();

Config transformersAnswers() {
    return Config::read(fixtureFolder() / "contrasts.json");
}

QString contrastNotesOf(const WorkspaceHandle& workspace) {
    return QString::fromStdString(join(infoOf(workspace).notes, "\n"));
}

} // namespace

class ContrastsTest : public QObject {
    Q_OBJECT

    void addCases() {
        QTest::addColumn<QString>("name");
        for (const auto& name : transformersAnswers().keys())
            QTest::newRow(name.c_str()) << QString::fromStdString(name);
    }

    OpenRequest requestFor(const std::string& family, const std::string& rows) const {
        return {.model = (fixtureFolder() / family).string(),
                .data = {.path = m_scratch.write("rows.tsv", "prompt\tright\twrong" + rows)}};
    }

    OpenRequest requestFor(const QString& name) const {
        const auto rows = transformersAnswers()[name.toStdString()]["rows"].spelling();
        return {.model = (fixtureFolder() / name.section(' ', 0, 0).toStdString()).string(),
                .data = {.path = m_scratch.write("rows.json", rows)},
                .startToken = name.contains(" with ")      ? StartToken::Add
                              : name.contains(" without ") ? StartToken::Omit
                                                           : StartToken::AsTokenizer};
    }

    static HeadMask maskFor(const WorkspaceHandle& workspace, const std::string& off, const std::string& kind) {
        auto mask = maskOf(workspace, kind == "dense" ? "" : off);
        mask.setAblation({kind == "patch" ? AblationKind::Patch : AblationKind::Zero});
        return mask;
    }

    double logitDifference(const WorkspaceHandle& workspace, const HeadMask& mask = {}) {
        const auto evaluation =
            m_session.collect<Evaluation>(createEvaluationJob, workspace, EvaluationRequest{mask}).back();
        return evaluation.estimates.front().value;
    }

    Scratch m_scratch;
    BlockingSession m_session;

private slots:
    void metricsEqualTransformers_data() { addCases(); }
    void metricsEqualTransformers() {
        QFETCH(const QString, name);
        const auto expected = transformersAnswers()[name.toStdString()];
        for (const auto pace : {Pace::Throughput, Pace::Interactive}) {
            BlockingSession session(pace);
            const auto workspace = session.open(requestFor(name));
            QCOMPARE(infoOf(workspace).examples.size(), expected["rows"].items().size());
            for (const auto& kind : expected["metrics"].keys()) {
                const EvaluationRequest request{maskFor(workspace, expected["off"].text(), kind),
                                                infoOf(workspace).availableMetrics()};
                const auto estimates =
                    session.collect<Evaluation>(createEvaluationJob, workspace, request).back().estimates;
                QCOMPARE(estimates.size(), 4U);
                for (const auto& estimate : estimates)
                    VERIFY_CLOSE(estimate.value,
                                 expected["metrics"][kind][std::string(metricName(estimate.metric))].number(), 2e-4);
            }
        }
    }

    void scoresTakeTheContrastAsTheirTarget_data() { addCases(); }
    void scoresTakeTheContrastAsTheirTarget() {
        QFETCH(const QString, name);
        const auto expected = transformersAnswers()[name.toStdString()];
        const auto workspace = m_session.open(requestFor(name));
        for (const auto& kind : expected["scores"].keys()) {
            const auto mask = maskFor(workspace, expected["off"].text(), kind);
            const auto score = [&](ScoreKind which, bool isPerToken = false) {
                const ScoreRequest request{.kind = which, .mask = mask, .isPerToken = isPerToken};
                return m_session.collect<ScoreMap>(createScoreJob, workspace, request).back();
            };
            const auto importance = score(ScoreKind::Importance);
            const auto attnLrp = score(ScoreKind::AttnLrp);
            QCOMPARE(attnLrp.unit, "examples");
            const std::map<std::string, HeadScores> own{{"importance", importance.raw},
                                                        {"guess", importance.lossChangeGuess},
                                                        {"token_importance", score(ScoreKind::Importance, true).raw},
                                                        {"lrp", score(ScoreKind::Relevance).raw},
                                                        {"attnlrp", attnLrp.raw},
                                                        {"signed_attnlrp", attnLrp.signedMean}};
            for (const auto& which : expected["scores"][kind].keys()) {
                for (const auto head : infoOf(workspace).layout.heads()) {
                    if (mask.isOff(head)) {
                        QVERIFY(!own.at(which).at(head));
                        continue;
                    }
                    const double wanted = expected["scores"][kind][which][head.name()].number();
                    VERIFY_CLOSE(own.at(which).at(head).value_or(NAN), wanted, 5e-5 + 1e-3 * std::abs(wanted));
                }
            }
        }
    }

    void aClickResumesAtItsLayer() {
        const auto workspace = m_session.open(requestFor(QString("llama")));
        logitDifference(workspace);
        const auto before = encoderLayersComputed(workspace);
        const double resumed = logitDifference(workspace, maskOf(workspace, "dec.2.1"));
        QCOMPARE(encoderLayersComputed(workspace) - before, 1);
        auto uncached = requestFor(QString("llama"));
        uncached.cacheBytes = 0;
        VERIFY_CLOSE(resumed, logitDifference(m_session.open(uncached), maskOf(workspace, "dec.2.1")), 1e-6);
    }

    void singleTokenAnswersShareOnePass() {
        const auto bytesFor = [this](const std::string& wrong) {
            const auto workspace = m_session.open(requestFor("gpt2", "\nWe saw a dog in\tthe\t" + wrong));
            logitDifference(workspace);
            return cachedBytes(workspace);
        };
        QVERIFY(bytesFor("a house") > 2 * bytesFor("a"));
    }

    void resamplingDrawsTheSameForBothAnswers() {
        const auto drawingOn = [this](const std::string& rows) {
            const auto reference = m_session.open(requestFor("gpt2", rows));
            auto mask = maskOf(reference, "dec.0.1,dec.1.*");
            const AblationRequest request{AblationKind::Resample};
            mask.setAblation(m_session.collect<Ablation>(createReferenceJob, reference, request).back());
            return std::pair(reference, mask);
        };
        const std::string first = "\nIt is cold but\tnot\tthe";
        const std::string second = "\nThey left for\ta\tthe";
        for (const char* wrong : {"to the", "on the", "at the", "of the", "and a", "by a", "for a", "with a"}) {
            const auto differenceWith = [&](const std::string& donors) {
                const auto [reference, mask] = drawingOn(donors);
                const DataRequest data{requestFor("gpt2", concat("\nWe saw a dog\tin the\t", wrong)).data};
                return logitDifference(m_session.collect<WorkspaceHandle>(&Session::openData, reference, data).back(),
                                       mask);
            };
            const double drawn = differenceWith(first + second);
            QVERIFY(std::min(std::abs(drawn - differenceWith(first)), std::abs(drawn - differenceWith(second))) < 1e-4);
        }
    }

    void swappingTheAnswersNegatesAResampledFigure() {
        const auto reference = m_session.open(Fixture("gpt2").request);
        auto mask = maskOf(reference, "dec.0.*");
        const AblationRequest request{AblationKind::Resample};
        mask.setAblation(m_session.collect<Ablation>(createReferenceJob, reference, request).back());
        const auto differenceOf = [&](const char* row) {
            const DataRequest data{requestFor("gpt2", row).data};
            return logitDifference(m_session.collect<WorkspaceHandle>(&Session::openData, reference, data).back(),
                                   mask);
        };
        VERIFY_CLOSE(differenceOf("\nWe saw a dog\tin the\tfor a"), -differenceOf("\nWe saw a dog\tfor a\tin the"),
                     1e-4);
    }

    void anAnswerOutsideTheVocabularyIsLeftOut() {
        const auto workspace =
            m_session.open(requestFor("bert-mlm", "\nIt is [MASK] end\tthe\tto\nIt is [MASK] end\tthe\t✅"));
        QCOMPARE(infoOf(workspace).examples.size(), 1U);
        VERIFY_CONTAINS(contrastNotesOf(workspace), "that the vocabulary lacks");
    }

    void joinsPromptAndAnswerAsAWriterWould_data() {
        QTest::addColumn<QString>("row");
        QTest::addColumn<QString>("joined");
        QTest::addColumn<QString>("note");
        const auto add = [](const char* name, const QString& row, const QString& joined, const QString& note) {
            QTest::newRow(name) << row << joined << note;
        };
        add("no space", "It is in\tthe\ta", "It▁is▁in|▁the", "a space was put");
        add("answer's space", "It is in\t the\t a", "It▁is▁in|▁the", "");
        add("prompt's space", "It is in \tthe\ta", "It▁is▁in|▁the", "end in a space");
        add("both spaces", "It is in \t the\t a", "It▁is▁in|▁the", "read as one");
        add("punctuation", "It is in\t.\t,", "It▁is▁in|.", "without a space");
        add("trailing space", "It is in\t the \t a", "It▁is▁in|▁the", "space, which is dropped");
        add("one number", "From 1732 to 17\t45\t21", "From▁1732▁to▁17|45", "without a space");
        add("open quote", "He said (\tyes\tno", "He▁said▁(|yes", "without a space");
        add("after a comma", "Well,\tthe\ta", "Well,|▁the", "a space was put");
    }
    void joinsPromptAndAnswerAsAWriterWould() {
        QFETCH(const QString, row);
        QFETCH(const QString, joined);
        QFETCH(const QString, note);
        const auto workspace = m_session.open(requestFor("gpt2", '\n' + row.toStdString()));
        const auto tokens = contrastTokensOf(workspace).front();
        QCOMPARE(QString::fromStdString(join(tokens.prompt, "") + '|' + join(tokens.right, "")), joined);
        VERIFY_CONTAINS(contrastNotesOf(workspace), note);
        QCOMPARE(contrastNotesOf(workspace).contains("space"), note.contains("space") || note.contains("as one"));
    }

    void aTokenAcrossTheBoundaryCountsAsTheAnswers() {
        const auto merged = m_session.open(requestFor("bert-mlm", "\nIt is t[MASK] end\the\to"));
        VERIFY_CONTAINS(contrastNotesOf(merged), "merge into one token");
        QCOMPARE(contrastTokensOf(merged).front().right, Texts{"the"});
        const auto plain = m_session.open(requestFor("bert-mlm", "\nIt is [MASK] end\tthe\tto"));
        VERIFY_CLOSE(logitDifference(merged), logitDifference(plain), 1e-6);
    }

    void theOutputNamesThePreferredAnswer() {
        const auto workspace = m_session.open(requestFor("gpt2", "\nIt is in\tthe\ta\nIt is in\ta\tthe"));
        const auto evaluation = m_session.evaluate(workspace, "");
        QCOMPARE(evaluation.outputs[0], evaluation.outputs[1]);
        QCOMPARE(evaluation.estimates[1].value, 50.0);
        const bool prefersThe = logitDifference(m_session.open(requestFor("gpt2", "\nIt is in\tthe\ta"))) > 0;
        VERIFY_CONTAINS(QString::fromStdString(evaluation.outputs[0]),
                        prefersThe ? "the > a (top: " : "a > the (top: ");
    }

    void leavesOutRowsThatCannotBeScoredAndSaysWhy() {
        auto request = requestFor("gpt2", "\tcorrupted\nIt is in\tthe\ta\tIt is to\nIt is in\tthe\ta\tIt is not in\n"
                                          "It is in\tthe\t the\tIt is to\nIt is in\t\ta\tIt is to\n"
                                          "It is in the in the in the in the in\tthe\ta\tIt is to\n");
        request.maxLength = 8;
        const auto workspace = m_session.open(request);
        QCOMPARE(infoOf(workspace).examples.size(), 1U);
        for (const char* reason :
             {"position by position: 1 (the first on line 3)", "same tokens: 1 (the first on line 4)",
              "wrong answer: 1, on line 5", "limit of 8 tokens: 1 (the first on line 6)"})
            VERIFY_CONTAINS(contrastNotesOf(workspace), reason);
    }

    void refusesWhatCannotWork() {
        const auto refusal = [this](const OpenRequest& request) { return refusalOf([&] { m_session.open(request); }); };
        VERIFY_CONTAINS(refusal(requestFor("roberta-mlm", "\nIt is [MASK] end\tthe\ta")),
                        "mask token, <mask>, exactly once");
        VERIFY_CONTAINS(refusal(requestFor("gpt2", "\nIt\tthe\tthe")), "no usable prompt contrast");
        for (const auto& [family, message] :
             {std::pair{"qwen3", "has no start token"}, {"bert-mlm", "Only a causal"}}) {
            auto request = requestFor(family, "\nIt is\tthe\ta");
            request.startToken = StartToken::Add;
            VERIFY_CONTAINS(refusal(request), message);
        }
        const auto workspace = m_session.open(requestFor("gpt2", "\nIt is\tthe\ta"));
        VERIFY_CONTAINS(refusalOf([&] { logitDifference(workspace, maskFor(workspace, "dec.0.0", "patch")); }),
                        "'corrupted' column");
    }

    void theStartTokenAppliesToPlainText() {
        const auto lossOf = [this](const std::string& text, StartToken choice) {
            const auto workspace = m_session.open({.model = (fixtureFolder() / "gpt2").string(),
                                                   .data = {.path = m_scratch.write("plain.txt", text)},
                                                   .startToken = choice});
            return m_session.evaluate(workspace, "").estimates.back().value;
        };
        const double literal = lossOf("<|endoftext|>It is cold\n", StartToken::AsTokenizer);
        VERIFY_CLOSE(lossOf("It is cold\n", StartToken::Add), literal, 1e-6);
        VERIFY_CLOSE(lossOf("<|endoftext|>It is cold\n", StartToken::Add), literal, 1e-6);
        QVERIFY(std::abs(lossOf("It is cold\n", StartToken::Omit) - literal) > 1e-3);
    }

    void saysWhetherTheStartTokenIsRead() {
        VERIFY_CONTAINS(contrastNotesOf(m_session.open(requestFor(QString("gpt2")))), "<|endoftext|> is not read");
        VERIFY_CONTAINS(contrastNotesOf(m_session.open(requestFor(QString("gpt2 with start token")))),
                        "<|endoftext|> is read");
        VERIFY_CONTAINS(contrastNotesOf(m_session.open(requestFor(QString("llama")))), "<|begin_of_text|> is read");
    }

    void warnsOfAStartTokenThatIsReadTwice() {
        auto request = requestFor("llama", "\n<|begin_of_text|>It is\tthe\ta");
        VERIFY_CONTAINS(contrastNotesOf(m_session.open(request)), "start token twice");
        request.startToken = StartToken::Add;
        QCOMPARE(std::ranges::count(contrastTokensOf(m_session.open(request)).front().prompt, "<|begin_of_text|>"), 1);
    }

    void warnsWhenAnInstructModelGetsNoChatTemplate() {
        const Scratch scratch;
        auto request = requestFor("qwen3", "\nIt is\tthe\ta");
        QVERIFY(!contrastNotesOf(m_session.open(request)).contains("chat template"));
        request.model = scratch.copyModel("qwen3");
        scratch.write("qwen3/chat_template.jinja", "{{ '<|im_start|>user\\n' + messages[0].content + '<|im_end|>' }}");
        VERIFY_CONTAINS(contrastNotesOf(m_session.open(request)), "chat template");
        request.prefix = "<|im_start|>user\n";
        QVERIFY(!contrastNotesOf(m_session.open(request)).contains("chat template"));
    }

    void findsTheColumnsByTheirUsualNames_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("contents");
        QTest::newRow("csv") << "a.csv"
                             << "kind,incorrect,clean,corrupted,correct\nx,Bo,Al saw ,Cy saw,Al\n";
        QTest::newRow("text")
            << "a.txt"
            << "Prompt\tRight answer\tWrong answer\tCorrupted prompt\tkind\nAl saw \tAl\tBo\tCy saw\tx\n";
        QTest::newRow("jsonl") << "a.jsonl"
                               << "{\"text\": \"Al saw \", \"target_true\": \"Al\", \"target_false\": \"Bo\", "
                                  "\"counterfactual\": \"Cy saw\", \"kind\": \"x\"}\n";
    }
    void findsTheColumnsByTheirUsualNames() {
        QFETCH(const QString, file);
        QFETCH(const QString, contents);
        const auto dataset = readDataset({.path = m_scratch.write(file.toStdString(), contents.toStdString())}, causal);
        const auto& example = dataset.examples.at(0);
        QVERIFY(example.contrast);
        QCOMPARE((Texts{example.text, example.contrast->right, example.contrast->wrong,
                        example.contrast->corrupted.value_or("")}),
                 (Texts{"Al saw ", "Al", "Bo", "Cy saw"}));
        QCOMPARE(dataset.columns, Texts{"kind"});
    }

    void takesChosenColumnsAndAsksForAMissingOne() {
        DataOptions options{.path = m_scratch.write("b.tsv", "Al went to see\tAl\tBo\n"),
                            .header = HeaderRow::Absent,
                            .rightColumn = "3"};
        VERIFY_CONTAINS(refusalOf([&] { readDataset(options, causal); }), "--wrong-column");
        options.wrongColumn = "3";
        VERIFY_CONTAINS(refusalOf([&] { readDataset(options, causal); }), "taken for two things");
        options.wrongColumn = "2";
        QCOMPARE(readDataset(options, causal).examples.at(0).contrast->right, "Bo");
        QCOMPARE(previewDataset(options, causal).wrongColumn, 1);
        VERIFY_CONTAINS(refusalOf([&] { readDataset(options, classification()); }), "Only a language model");
    }

    void readsATableWithoutBothAnswersAsText() {
        DataOptions options{.path = m_scratch.write("c.tsv", "text\tanswer\nAl went to see\tAl\n")};
        QVERIFY(!readDataset(options, causal).examples.at(0).contrast);
        options = requestFor("gpt2", "\nIt is in\tthe\ta").data;
        options.ignoresAnswers = true;
        QVERIFY(!readDataset(options, causal).examples.at(0).contrast);
    }
};

REGISTER_SUITE(ContrastsTest);

} // namespace headscope::test

#include "contraststest.moc"
