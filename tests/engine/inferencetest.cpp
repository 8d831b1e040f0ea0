#include "engine/model/panelproduct.h"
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

} // namespace

class InferenceTest : public QObject {
    Q_OBJECT

private slots:
    void equalsTransformers_data() { Fixture::addFamilies(); }
    void equalsTransformers() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        // The interactive pace has small batches and drafts from the baseline; the other has neither.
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
                    VERIFY_CLOSE(estimate.value, expected["metrics"][name].number(), 1e-4);
                    VERIFY_CLOSE(estimate.baseline, fixture.expected["dense"]["metrics"][name].number(), 1e-4);
                }
                verifyAllClose(firstLogits(workspace, maskOf(workspace, off)), expected["logits"], 1e-4);
                for (const auto& [head, row] : firstAttentionRows(workspace, maskOf(workspace, off)))
                    verifyAllClose(row, expected["last_attention_row"][head.name()], 1e-5);
            }
        }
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
        QFETCH(const QString, family);
        const Fixture fixture(family);
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        // One head off changes outputs part of the way through, which is the hard case for drafts.
        const auto before = session.evaluate(workspace, "", fixture.decoding).outputs;
        const auto after = session.evaluate(workspace, "enc.1.2", fixture.decoding).outputs;
        QVERIFY(before != after);
        for (std::size_t index = 0; index < after.size(); ++index) {
            const auto single = session.inspect(workspace, infoOf(workspace).examples[index], "enc.1.2");
            QCOMPARE(single.before.text, before[index]);
            QCOMPARE(single.after.text, after[index]);
            for (const auto& [head, map] : single.attention) {
                QCOMPARE(map.queries, std::ssize(single.queryTokens(head.layer.kind)));
                QCOMPARE(map.keys, std::ssize(single.keyTokens(head.layer.kind)));
            }
        }
    }

    void theCpuKernelEqualsTheGeneralPath() {
        const std::vector<AttentionSpan> whole{{0, 1, 0, 1}, {1, 7, 1, 7}, {8, 130, 8, 130}, {138, 33, 138, 33}};
        const std::vector<AttentionSpan> cached{{0, 1, 0, 9, 8}, {1, 6, 40, 6, 0}, {7, 3, 80, 20, 17}};
        const std::vector<AttentionSpan> cross{{0, 5, 0, 19}, {5, 1, 0, 19}, {6, 21, 30, 2}};
        for (const std::int64_t headSize : {5, 64}) {
            for (const auto& problem :
                 {AttentionCase{whole, headSize, false, true}, AttentionCase{whole, headSize, true, false},
                  AttentionCase{cached, headSize, true, true}, AttentionCase{cross, headSize}})
                VERIFY_CLOSE(largestKernelDifference(problem), 0, 5e-5);
        }
    }

    void thePackedProductEqualsBlas() {
        if (kernels::widestPanel() == 0)
            QSKIP("This processor has no AVX2, so BLAS does all products.");
        for (const auto width : {std::int64_t{16}, kernels::widestPanel()})
            for (const std::int64_t rows : {1, 2, 3, 4, 5, 6, 7, 145, 433})
                for (const auto& [inputs, outputs] : {std::pair{1, 3}, {40, 64}, {1700, 131}})
                    for (const bool adds : {false, true})
                        VERIFY_CLOSE(largestProductDifference(width, {rows, inputs, outputs}, adds), 0, 5e-5);
    }

    void copesWithEveryHeadOffAndOneEmptyExample_data() { Fixture::addFamilies(); }
    void copesWithEveryHeadOffAndOneEmptyExample() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        const Scratch scratch;
        if (family.contains("bert"))
            fixture.request.data = {scratch.write("one.tsv", "text\tlabel\n\t0\n")};
        else
            fixture.request.data = {scratch.write("source", "\n"), {scratch.write("target", "\n")}};
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(fixture.request);
        for (const char* off : {"", "*.*.*"}) {
            const auto evaluation = session.evaluate(workspace, off, fixture.decoding);
            QCOMPARE(evaluation.total, 1);
            for (const auto& estimate : evaluation.estimates)
                QVERIFY(std::isfinite(estimate.value) && !estimate.interval);
            for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
                const auto map = session.score(workspace, kind, off);
                for (const auto& [head, score] : map.scaled.values())
                    QVERIFY(std::isfinite(score) && !map.mask.isOff(head));
            }
            QVERIFY(!session.inspect(workspace, {}, off).attention.empty());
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

static const bool isRegistered = registerSuite<InferenceTest>();

} // namespace headscope::test

#include "inferencetest.moc"
