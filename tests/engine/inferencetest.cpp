#include "engine/model/kernels/panelproduct.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

void verifyAllClose(const std::vector<float>& actual, const Config& expected, double tolerance) {
    const auto wanted = numbers(expected);
    QCOMPARE(actual.size(), wanted.size());
    for (std::size_t index = 0; index < wanted.size(); ++index)
        VERIFY_CLOSE(actual[index], wanted[index], tolerance);
}

double lossOf(const OpenRequest& request) {
    BlockingSession session;
    const auto results =
        session.collect<Evaluation>(createEvaluationJob, session.open(request), EvaluationRequest{{}, {Metric::Loss}});
    return results.back().estimates.front().value;
}

} // namespace

class InferenceTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTransformers_data() { Fixture::addFamiliesAndAdapters(); }
    void equalsTransformers() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        // The interactive pace has small batches. At either, the mask takes drafts from the baseline.
        for (const auto pace : {Pace::Throughput, Pace::Interactive}) {
            BlockingSession session(pace);
            const auto workspace = session.open(fixture.request);
            for (const auto& expected : {fixture.expected["dense"], fixture.expected["masked"]}) {
                const auto off = expected["off"].text();
                const auto evaluation = session.evaluate(workspace, off, fixture.decoding);
                QCOMPARE(evaluation.outputs, texts(expected["outputs"]));
                QCOMPARE(evaluation.estimates.size(), expected["metrics"].keys().size());
                for (const auto& estimate : evaluation.estimates) {
                    const std::string name(metricName(estimate.metric));
                    const double tolerance = estimate.metric == Metric::Perplexity ? 2e-5 * estimate.value : 1e-4;
                    VERIFY_CLOSE(estimate.value, expected["metrics"][name].number(), tolerance);
                    VERIFY_CLOSE(estimate.baseline, fixture.expected["dense"]["metrics"][name].number(), tolerance);
                }
                verifyAllClose(firstLogits(workspace, maskOf(workspace, off)), expected["logits"], 1e-4);
                for (const auto& [head, row] : firstAttentionRows(workspace, maskOf(workspace, off)))
                    verifyAllClose(row, expected["last_attention_row"][head.name()], 1e-5);
            }
        }
    }

    void metricsOnRequestEqualScikitLearnsAndTorchs_data() { Fixture::addFamilies(); }
    void metricsOnRequestEqualScikitLearnsAndTorchs() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        for (const auto& expected : {fixture.expected["dense"], fixture.expected["masked"]}) {
            const auto wanted = expected["other_metrics"];
            EvaluationRequest request{maskOf(workspace, expected["off"].text())};
            std::ranges::copy_if(
                infoOf(workspace).availableMetrics(), std::back_inserter(request.metrics),
                [&](Metric metric) { return static_cast<bool>(wanted[std::string(metricName(metric))]); });
            const auto estimates =
                session.collect<Evaluation>(createEvaluationJob, workspace, request).back().estimates;
            QCOMPARE(estimates.size(), wanted.keys().size());
            for (const auto& estimate : estimates)
                VERIFY_CLOSE(estimate.value, wanted[std::string(metricName(estimate.metric))].number(), 1e-4);
        }
    }

    void readsOtherSpellingsAndOptionsOfAConfig() {
        for (const char* family : {"llama", "qwen2", "gemma3", "modernbert-mlm", "gpt2", "bart-classifier"}) {
            Fixture fixture(family);
            QVERIFY(!fixture.expected["config_changes"].items().empty());
            for (const auto& variation : fixture.expected["config_changes"].items()) {
                const Scratch scratch;
                fixture.request.model = scratch.copyModel(family);
                Scratch::patchJson(scratch.path(family) / "config.json", variation["changes"].spelling());
                const double wanted = variation["loss"].number();
                QVERIFY(std::abs(wanted - fixture.expected["dense"]["metrics"]["loss"].number()) > 2e-4);
                VERIFY_CLOSE(lossOf(fixture.request), wanted, 2e-5);
            }
        }
    }

    void cutsAndReadsSpecialTokensAsTransformersDoes_data() { Fixture::addFamilies(); }
    void cutsAndReadsSpecialTokensAsTransformersDoes() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        if (const auto wanted = fixture.expected["loss_at_length_14"]) {
            auto request = fixture.request;
            request.maxLength = 14;
            VERIFY_CLOSE(lossOf(request), wanted.number(), 1e-4);
        }
        const Scratch scratch;
        const auto lines = readLines(fixture.request.data.path);
        const auto otherCells = lines[1].substr(std::min(lines[1].find('\t'), lines[1].size()));
        const std::string text = "One <pad> two </s> three";
        if (lines[0].ends_with("target"))
            fixture.request.data = {scratch.write("source", text),
                                    {scratch.write("target", otherCells.substr(1) + '\n')}};
        else
            fixture.request.data.path = scratch.write("one.tsv", lines[0] + '\n' + text + otherCells);
        VERIFY_CLOSE(lossOf(fixture.request), fixture.expected["loss_with_literal_specials"].number(), 1e-4);
    }

    void beamSearchEqualsTransformers_data() { Fixture::addTranslators(); }
    void beamSearchEqualsTransformers() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.decoding.beam = 3;
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        for (const auto& expected : {fixture.expected["dense"], fixture.expected["masked"]})
            QCOMPARE(session.evaluate(workspace, expected["off"].text(), fixture.decoding).outputs,
                     texts(expected["beam_outputs"]));

        for (const auto& settings : fixture.expected["settings"].items()) {
            const Scratch scratch;
            const auto folder = scratch.copyModel(family.toStdString());
            Scratch::patchJson(folder / "generation_config.json", settings["values"].spelling());
            fixture.request.model = folder;
            fixture.request.data.limit = static_cast<int>(settings["outputs"].items().size());
            QCOMPARE(session.evaluate(session.open(fixture.request), "", fixture.decoding).outputs,
                     texts(settings["outputs"]));
        }
    }

    void batchedEqualsSingle_data() { Fixture::addFamilies(); }
    void batchedEqualsSingle() {
        ONLY_IN_SECOND_TIER();
        QFETCH(const QString, family);
        const Fixture fixture(family);
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        // One head off changes outputs part of the way through, which is the hard case for drafts.
        const auto before = session.evaluate(workspace, "", fixture.decoding).outputs;
        const auto off = fixture.heads("enc.1.2");
        const auto after = session.evaluate(workspace, off, fixture.decoding).outputs;
        QVERIFY(before != after);
        for (std::size_t index = 0; index < after.size(); ++index) {
            const auto single = session.inspect(workspace, infoOf(workspace).examples[index], off);
            QCOMPARE(single.before.text, before[index]);
            QCOMPARE(single.after.text, after[index]);
            for (const auto& [head, map] : single.attention) {
                QCOMPARE(map.queries, std::ssize(single.queryTokens(head.layer.kind)));
                QCOMPARE(map.keys, std::ssize(single.keyTokens(head.layer.kind)));
            }
        }
    }

    void thePackedProductEqualsBlas() {
        if (kernels::widestPanel() == 0)
            QSKIP("This processor has no AVX2, so BLAS does all products.");
        for (const auto width : {std::int64_t{16}, kernels::widestPanel()})
            for (const std::int64_t rows : {1, 2, 3, 4, 5, 6, 7, 145, 433})
                for (const auto& [inputs, outputs] : {std::pair{1, 3}, {40, 64}, {1700, 131}, {75, 1611}})
                    for (const bool adds : {false, true})
                        VERIFY_CLOSE(largestProductDifference(width, {rows, inputs, outputs}, adds), 0, 5e-5);
    }

    void copesWithEveryHeadOffAndTinyExamples_data() { Fixture::addFamilies(); }
    void copesWithEveryHeadOffAndTinyExamples() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        const Scratch scratch;
        const auto columns = readLines(fixture.request.data.path).front();
        if (columns.ends_with("label"))
            fixture.request.data = {scratch.write("two.tsv", "text\tlabel\n\t0\na\t1\n")};
        else if (columns.ends_with("target"))
            fixture.request.data = {scratch.write("source", "\na\n"), {scratch.write("target", "\nb\n")}};
        else
            fixture.request.data = {scratch.write("text", "a\na b\n")};
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(fixture.request);
        for (const char* off : {"", "*.*.*"}) {
            const auto evaluation = session.evaluate(workspace, off, fixture.decoding);
            QCOMPARE(evaluation.total, 2);
            for (const auto& estimate : evaluation.estimates)
                QVERIFY(std::isfinite(estimate.value) && !estimate.interval);
            for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
                const auto map = session.score(workspace, kind, off);
                for (const auto& [head, score] : map.scaled.values())
                    QVERIFY(std::isfinite(score) && !map.mask.isOff(head));
            }
            QVERIFY(!session.inspect(workspace, infoOf(workspace).examples.front(), off).attention.empty());
        }
    }

    void cutsOverlongInputsAndSaysSo() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data.path = scratch.write("long.tsv", "text\tlabel\n" + std::string(500, '!') + "\t0\n");
        BlockingSession session;
        const auto workspace = session.open(request);
        VERIFY_CONTAINS(infoOf(workspace).notes.at(0).c_str(), "96 tokens: 1");
        QVERIFY(session.evaluate(workspace, "").isComplete());
    }
};

REGISTER_SUITE(InferenceTest);

} // namespace headscope::test

#include "inferencetest.moc"
