#include "tests/support/shrinkbench.h"
#include "tests/support/suite.h"

namespace headscope::test {

class DistilTest : public QObject {
    Q_OBJECT

private slots:
    void itComesNearerToTheOriginalAndExportsAsItComputes_data() { Fixture::addFamilies(); }
    void itComesNearerToTheOriginalAndExportsAsItComputes() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        const auto points = bench.shrink({.speedUp = 1.28, .distil = {.steps = 8}});
        const auto &refitted = points.at(points.size() - 2), &distilled = points.back();
        QVERIFY(distilled.cut == refitted.cut);
        const auto record = distilled.distillation.value();
        QCOMPARE(record.steps, 8);
        QCOMPARE(record.divergence < record.divergenceBefore, record.bestStep != 0);
        QCOMPARE(distilled.mask().weights()->isTrained, record.bestStep > 0);
        const auto reopened =
            bench.reopen(bench.write({.mask = distilled.mask(), .format = ExportFormat::Compact}).folder);
        VERIFY_CLOSE(bench.measure(Metric::Loss, reopened),
                     bench.measure(Metric::Loss, bench.workspace, distilled.mask()), 1e-4);
    }

    void itMendsWhatNoRefitHas_data() { Fixture::addOneOfEachShape(); }
    void itMendsWhatNoRefitHas() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        const auto points =
            bench.shrink({.method = PruneMethod::Michel, .share = 0.5, .step = 0.5, .distil = {.steps = 60}});
        QCOMPARE(points.size(), 3U);
        QVERIFY(bench.divergenceOf(points[2].mask()) < 0.8 * bench.divergenceOf(points[1].mask()));
    }

    void aTranslatorWithoutReferencesLearnsFromTheOriginalsTranslations() {
        ShrinkBench bench("marian");
        auto request = bench.fixture.request;
        request.data.ignoresAnswers = true;
        bench.workspace = bench.open(request);
        QVERIFY(!bench.info().hasAnswers);
        const auto points =
            bench.shrink({.method = PruneMethod::Refit, .share = 0.75, .step = 0.75, .distil = {.steps = 60}});
        QVERIFY(bench.divergenceOf(points.back().mask()) < bench.divergenceOf(points[1].mask()));
    }

    void embeddersRerankersAndTaggersAreDistilled() {
        for (const auto& [model, data, metric] : {std::tuple{"bert-embedder", "similar.tsv", Metric::Cosine},
                                                  {"deberta-reranker", "rankings.jsonl", Metric::Shift},
                                                  {"bert-tagger", "tags.conll", Metric::Kl}}) {
            ShrinkBench bench("bert");
            bench.workspace = bench.open({fixtureFolder() / "tasks" / model, {fixtureFolder() / "tasks" / data}});
            const PruneRequest request{
                .method = PruneMethod::Michel, .share = 0.5, .step = 0.5, .metrics = {metric}, .distil = {.steps = 60}};
            const auto record = bench.shrink(request).back().distillation.value();
            QVERIFY2(record.divergence < 0.8 * record.divergenceBefore,
                     qPrintable(concat(model, ' ', record.divergence / record.divergenceBefore).c_str()));
        }
    }

    void theBudgetComesBeforeTheSpeed() {
        ShrinkBench bench("llama");
        const auto free = bench.shrink({.speedUp = 2.5});
        const double worst = free.back().evaluation.estimates.front().value;
        for (const int steps : {0, 4}) {
            const auto points = bench.shrink({.maxDrop = 0.75 * worst, .speedUp = 2.5, .distil = {.steps = steps}});
            QVERIFY(bench.arithmeticSavedBy(points.back().mask()) < 2.5 && points.back().headline.verdict);
            for (const auto& point : points)
                QVERIFY(point.selection.value().value <= 0.75 * worst);
            QCOMPARE(bench.notes.contains("cannot be shown to keep to the budget"), steps > 0);
        }
        QVERIFY(bench.arithmeticSavedBy(bench.shrink({.maxDrop = 50, .speedUp = 2.5}).back().mask()) >= 2.5);
    }
};

REGISTER_SUITE(DistilTest);

} // namespace headscope::test

#include "distiltest.moc"
