#include "engine/analyses/attention/inspectionjob.h"
#include "engine/core/strings.h"
#include "engine/probe/scorejob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

QString notesOf(const WorkspaceHandle& workspace) {
    return join(infoOf(workspace).notes, " ").c_str();
}

} // namespace

class TasksTest : public QObject {
    Q_OBJECT

private slots:
    void withoutReferencesComparesOnTheDenseTranslation_data() { Fixture::addTranslators(); }
    void withoutReferencesComparesOnTheDenseTranslation() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.ignoresAnswers = true;
        for (const auto pace : {Pace::Throughput, Pace::Interactive}) {
            BlockingSession session(pace);
            const auto workspace = session.open(fixture.request);
            const auto masked = session.evaluate(workspace, fixture.expected["masked"]["off"].text(), fixture.decoding);
            QCOMPARE(masked.outputs, texts(fixture.expected["masked"]["outputs"]));
            QCOMPARE(masked.estimates.size(), 2U);
            for (const auto& estimate : masked.estimates) {
                VERIFY_CLOSE(estimate.value,
                             fixture.expected["without_references"][std::string(metricName(estimate.metric))].number(),
                             1e-4);
                QCOMPARE(estimate.baseline, estimate.metric == Metric::Agreement ? 100.0 : 0.0);
            }
        }
    }

    void withoutLabelsScoresHeadsOnTheDensePrediction() {
        Fixture fixture("distilbert");
        const auto predicted = texts(fixture.expected["dense"]["outputs"]);
        auto lines = readLines(fixture.request.data.path);
        for (std::size_t row = 1; row < lines.size(); ++row)
            lines[row] = split(lines[row], '\t').front() + '\t' + predicted[row - 1];
        const Scratch scratch;
        BlockingSession session;
        const auto labelled = session.open({fixture.request.model, {scratch.write("own.tsv", join(lines, "\n"))}});
        fixture.request.data.ignoresAnswers = true;
        const auto unlabelled = session.open(fixture.request);
        QCOMPARE(session.score(unlabelled, ScoreKind::Importance, "enc.0.0").raw.values(),
                 session.score(labelled, ScoreKind::Importance, "enc.0.0").raw.values());
        const auto estimates = session.evaluate(unlabelled, fixture.expected["masked"]["off"].text()).estimates;
        VERIFY_CLOSE(estimates.at(1).value, fixture.expected["masked"]["other_metrics"]["kl"].number(), 1e-4);
        VERIFY_CONTAINS(
            refusalOf([&] {
                session.collect<Evaluation>(createEvaluationJob, unlabelled, EvaluationRequest{{}, {Metric::Accuracy}});
            }),
            "agreement, kl");
    }

    void withoutReferencesSamplesPositionsOfTheDenseTranslation() {
        Fixture fixture("marian");
        fixture.request.data.ignoresAnswers = true;
        BlockingSession session;
        const auto map = session
                             .collect<ScoreMap>(createScoreJob, session.open(fixture.request),
                                                ScoreRequest{ScoreKind::Relevance, {}, 0, 20})
                             .back();
        QCOMPARE(map.total, 20);
        QCOMPARE(map.raw.values().size(), 20U);
    }

    void aCausalModelCountsLinesThatItCannotScore() {
        const Scratch scratch;
        const auto model = Fixture("gpt2").request.model;
        BlockingSession session(Pace::Interactive);
        const auto alone = session.evaluate(session.open({model, {scratch.write("one.txt", "a cat sat\n")}}), "");
        std::string lines;
        for (int line = 0; line < 40; ++line)
            lines += "a\n";
        VERIFY_CONTAINS(refusalOf([&] { session.open({model, {scratch.write("none.txt", lines)}}); }), "long enough");
        const auto workspace = session.open({model, {scratch.write("many.txt", lines + "a cat sat\n")}});
        VERIFY_CONTAINS(notesOf(workspace), "too short to predict any token of: 40");
        const auto results = session.collect<Evaluation>(createEvaluationJob, workspace,
                                                         EvaluationRequest{maskOf(workspace, "dec.0.0")});
        for (const auto& result : results)
            VERIFY_CLOSE(result.estimates.front().baseline, alone.estimates.front().value, 0.1);
        QCOMPARE(results.back().total, 41);
        for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence})
            QCOMPARE(session.score(workspace, kind, "").scaled.values().size(), 12U);
        VERIFY_CONTAINS(refusalOf([&] { session.inspect(workspace, {}, ""); }), "empty text");
    }

    void aCausalModelReadsItsPrefixWithoutScoringIt() {
        const Scratch scratch;
        BlockingSession session;
        const auto model = Fixture("gpt2").request.model;
        const auto count = [&](const char* text) {
            return static_cast<double>(
                session.collect<Tokenization>(&Session::tokenize, TokenizeRequest{model, text}).back().ids.size());
        };
        const auto loss = [&](const char* prefix, const char* text) {
            return session.evaluate(session.open({model, {scratch.write("text", text)}, prefix}), "")
                .estimates.back()
                .value;
        };
        const char* whole = "the old cat sat down";
        VERIFY_CLOSE(loss("the old cat", " sat down") * count(" sat down") +
                         loss("", "the old cat") * (count("the old cat") - 1),
                     loss("", whole) * (count(whole) - 1), 1e-3);
    }

    void masksFollowTheSeedAndTheTextAlone() {
        auto request = Fixture("roberta-mlm").request;
        BlockingSession session;
        const auto all = session.evaluate(session.open(request), "").outputs;
        request.data.limit = 5;
        const std::vector first(all.begin(), all.begin() + 5);
        QCOMPARE(session.evaluate(session.open(request), "").outputs, first);
        request.seed = 1;
        QVERIFY(session.evaluate(session.open(request), "").outputs != first);
    }

    void aTypedMaskIsTheOnlyOne() {
        BlockingSession session;
        const auto workspace = session.open({Fixture("bert-mlm").request.model});
        const auto inspection =
            session.inspect(workspace, {"the [MASK] is on a very long line of rather many words"}, "");
        QCOMPARE(std::ranges::count(inspection.sourceTokens, "[MASK]"), 1);
        QCOMPARE(inspection.sourceTokens.at(2), "[MASK]");
        QCOMPARE(inspection.after.candidates.size(), 5U);
        QCOMPARE(inspection.after.candidates.front(), inspection.after.text);
        QVERIFY(std::ranges::is_sorted(inspection.after.probabilities, std::greater()));
    }

    void spellsBytesAsCharactersOnRequest() {
        BlockingSession session;
        const auto workspace = session.open({Fixture("gpt2").request.model});
        const InspectionRequest request{.text = "日", .wantsReadableTokens = true};
        QCOMPARE(session.collect<Inspection>(createInspectionJob, workspace, request).back().sourceTokens.at(0), "日");
        QCOMPARE(session.inspect(workspace, {"日"}, "").sourceTokens.at(0), "æ");
    }

    void aMultilingualTranslatorNeedsItsTargetLanguage() {
        Fixture fixture("nllb");
        const Scratch scratch;
        BlockingSession session;
        const auto forced =
            session.collect<Tokenization>(&Session::tokenize, TokenizeRequest{fixture.request.model, "deu_Latn"})
                .back()
                .ids.at(1);
        fixture.request.modelOptions.targetLanguage.clear();
        VERIFY_CONTAINS(refusalOf([&] { session.open(fixture.request); }), "--target-lang");
        fixture.request.model = scratch.copyModel("nllb");
        Scratch::patchJson(scratch.path("nllb/generation_config.json"),
                           concat(R"({"forced_bos_token_id": )", forced, '}'));
        const auto workspace = session.open(fixture.request);
        VERIFY_CONTAINS(notesOf(workspace), "deu_Latn");
        VERIFY_CLOSE(session.evaluate(workspace, "", fixture.decoding).estimates.back().value,
                     fixture.expected["dense"]["metrics"]["loss"].number(), 1e-4);
        VERIFY_CONTAINS(refusalOf([&] {
                            session.open(
                                {.model = Fixture("t5").request.model, .modelOptions = {.targetLanguage = "de"}});
                        }),
                        "no language codes");
    }

    void offersPrefixesAndLanguagesWithoutWeights() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("t5");
        Scratch::patchJson(folder / "config.json", R"({"task_specific_params": {"a": {"prefix": "summarize: "}}})");
        BlockingSession session;
        VERIFY_CONTAINS(notesOf(session.open({folder, Fixture("t5").request.data})), "\"summarize: \"");
        fs::remove(folder / "model.safetensors");
        const auto preview = [&](const std::string& model) {
            return session.collect<ModelPreview>(&Session::previewModel, model, ModelOptions()).back();
        };
        QCOMPARE(preview(folder).prefixes, std::vector<std::string>{"summarize: "});
        QCOMPARE(std::ranges::count(preview(Fixture("m2m100").request.model).languages, "de"), 1);
        QCOMPARE(preview(Fixture("roberta-mlm").request.model).maxTokens, 160);
    }

    void refusesALengthThatLeavesNoRoomAndCapsOneTooLong() {
        auto request = Fixture("bert").request;
        request.maxLength = 3;
        VERIFY_CONTAINS(refusalOf([&] { BlockingSession().open(request); }), "no room");
        request.maxLength = 1000;
        VERIFY_CONTAINS(notesOf(BlockingSession().open(request)), "at most 160");
    }
};

REGISTER_SUITE(TasksTest);

} // namespace headscope::test

#include "taskstest.moc"
