#include "engine/export/exporttext.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/exportbench.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

/// The fixture's data, so many times over.
OpenRequest withLongData(OpenRequest request, const Scratch& scratch, int times) {
    const auto lines = readLines(request.data.path);
    auto text = lines.front() + '\n';
    for (int time = 0; time < times; ++time)
        for (auto line = lines.begin() + 1; line != lines.end(); ++line)
            text += *line + '\n';
    request.data.path = scratch.write("long.tsv", text);
    return request;
}

} // namespace

class ModelCardTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhatTheExportIsAndHowToLoadIt() {
        ExportBench bench("bert");
        const auto mask = bench.mask("enc.0.1,enc.1.*");
        const auto compatible = cardOf(bench.write({.mask = mask, .origin = "By a coin."}));
        for (const char* part : {"bert (a local folder)", "without 5 of its 12", "(5): `enc.0.1, enc.1.*`",
                                 "By a coin.", "AutoModelForSequenceClassification.from_pretrained",
                                 "no smaller or faster", "Quality was not measured", "Look up its terms", "| 100.0% |"})
            VERIFY_CONTAINS(compatible, part);
        const auto report = bench.write({withPerturbedWeights(bench.workspace, mask), {}, ExportFormat::Compact});
        for (const char* part : {"load_pruned(folder)", "to_onnx.py", "perturbed for a test"})
            VERIFY_CONTAINS(cardOf(report), part);
        VERIFY_CONTAINS(cardOf(report), QLocale(QLocale::English).toString(qlonglong{report.parameters}));
    }

    void listsHeadsThatWereGoneBefore() {
        ExportBench bench("bert");
        const auto zeroed = bench.reopen(bench.write({bench.mask("enc.0.0")}).folder);
        const auto cut = bench.reopen(bench.write({bench.mask("enc.1.*"), {}, ExportFormat::Compact}, zeroed).folder);
        const auto card = cardOf(bench.write({bench.mask("enc.2.3"), {}, ExportFormat::Compact}, cut));
        for (const char* part : {"without 6 of its 12", "this export (1): `enc.2.3`", "source already (4): `enc.1.*`",
                                 "left in place (1): `enc.0.0`"})
            VERIFY_CONTAINS(card, part);
    }

    void namesAHubModelByItsIdAndNoLocalPath() {
        ExportBench bench("distilbert");
        const auto snapshot = bench.scratch.path("models--owner--name/snapshots/0123abc");
        fs::create_directories(snapshot);
        fs::copy(bench.fixture.request.model, snapshot);
        const auto card =
            cardOf(bench.write({.mask = bench.mask("enc.0.0"), .measures = true}, bench.reopen(snapshot)));
        VERIFY_CONTAINS(card, "base_model: \"owner/name\"\n");
        VERIFY_CONTAINS(card, "commit 0123abc");
        VERIFY_CONTAINS(card, "examples of distilbert.tsv");
        QVERIFY(!card.contains(bench.scratch.path().c_str()) && !card.contains(fixtureFolder().c_str()));
    }

    void keepsTheSourcesLicence() {
        ExportBench bench("distilbert");
        const auto workspace = bench.reopen(bench.scratch.copyModel("distilbert"));
        bench.scratch.write("distilbert/LICENSE", "Terms.");
        bench.scratch.write("distilbert/README.md", "---\r\ntags:\r\n- sentiment\r\nlicense:\r\n- mit # first\r\n"
                                                    "- 'other'\r\nlicense_name: a \"b\": c\r\nmodel-index:\r\n"
                                                    "  license: nested\r\n---\r\nlicense: body\r\n");
        const auto first = bench.write({bench.mask("enc.0.0")}, workspace);
        VERIFY_CONTAINS(cardOf(first), "---\nlicense: [\"mit\",\"other\"]\nlicense_name: \"a \\\"b\\\": c\"\nlibrary");
        const auto second = bench.write({}, bench.reopen(first.folder));
        QCOMPARE(cardOf(second).section("---", 1, 1), cardOf(first).section("---", 1, 1));
        QCOMPARE(readFile(second.folder / "LICENSE"), "Terms.");
    }

    void keepsUsersTextAsText() {
        ExportBench bench("distilbert");
        const auto folder = bench.scratch.path("<b>_[x](y)");
        fs::copy(bench.fixture.request.model, folder);
        const auto card = cardOf(bench.write({.origin = "*a*\n# b | `c` \xff"}, bench.reopen(folder)));
        VERIFY_CONTAINS(card, "# \\<b\\>\\_\\[x\\](y), pruned");
        VERIFY_CONTAINS(card, "\\*a\\* \\# b \\| \\`c\\` \uFFFD\n");
    }

    void measuresTheReloadedFileAsTheMaskedModelIsMeasured_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<bool>("hasAnswers");
        for (const char* family : {"bert", "t5", "nllb", "modernbert-mlm", "gemma3"})
            QTest::newRow(family) << family << true;
        for (const char* family : {"bert", "marian"})
            QTest::addRow("%s, no answers", family) << family << false;
    }
    void measuresTheReloadedFileAsTheMaskedModelIsMeasured() {
        QFETCH(const QString, family);
        QFETCH(const bool, hasAnswers);
        ExportBench bench(family);
        bench.fixture.request.data.ignoresAnswers = !hasAnswers;
        bench.workspace = bench.open(bench.fixture.request);
        const auto mask = withPerturbedWeights(bench.workspace, bench.awkwardMask());
        const auto metrics = infoOf(bench.workspace).availableMetrics();
        const auto& decoding = bench.fixture.decoding;
        const auto measured = bench.write({mask, {}, ExportFormat::Compact, false, {}, true, true, metrics, decoding});
        const auto expected =
            bench.collect<Evaluation>(createEvaluationJob, bench.workspace, EvaluationRequest{mask, metrics, decoding})
                .back();
        QCOMPARE(measured.evaluation->changedOutputs, expected.changedOutputs);
        QCOMPARE(measured.evaluation->estimates.size(), metrics.size());
        for (std::size_t index = 0; index < metrics.size(); ++index) {
            const auto &actual = measured.evaluation->estimates[index], &wanted = expected.estimates[index];
            const double tolerance = 1e-4 * std::max(1.0, std::abs(wanted.value));
            VERIFY_CLOSE(actual.value, wanted.value, tolerance);
            QCOMPARE(actual.baseline, wanted.baseline);
            VERIFY_CLOSE(actual.interval->low, wanted.interval->low, tolerance);
            VERIFY_CONTAINS(cardOf(measured), QString("| %1 | %2 |")
                                                  .arg(actual.value, 0, 'f', metricDecimals(actual.metric))
                                                  .arg(actual.baseline, 0, 'f', metricDecimals(actual.metric)));
        }
    }

    void measuresRoundedWeightsAsTheyAreStored() {
        ExportBench bench("gemma3");
        const auto mask = withPerturbedWeights(bench.workspace, bench.awkwardMask());
        const auto report = bench.write({.mask = mask, .keepsSourceType = true, .measures = true});
        const double loss = report.evaluation->estimates.back().value;
        VERIFY_CLOSE(loss, bench.evaluate(bench.reopen(report.folder), "").estimates.back().value, 1e-7);
        const auto unrounded = bench.collect<Evaluation>(createEvaluationJob, bench.workspace, EvaluationRequest{mask});
        QVERIFY(std::abs(loss - unrounded.back().estimates.back().value) > 1e-6);
    }

    void marksFiguresFromTheDataThatChoseTheMask() {
        ExportBench bench("bert");
        const auto flattered = cardOf(bench.write({.mask = bench.awkwardMask(), .measures = true}));
        VERIFY_CONTAINS(flattered, "may flatter");
        VERIFY_CONTAINS(flattered, "| Accuracy (not held out) |");
        const auto fair = cardOf(bench.write({.mask = bench.awkwardMask(), .measures = true, .dataChoseMask = false}));
        VERIFY_CONTAINS(fair, "were held out");
        QVERIFY(!fair.contains("flatter") && !fair.contains("not held out"));
    }

    void refusesAMetricBeforeItWrites() {
        ExportBench bench("bert");
        VERIFY_CONTAINS(refusalOf([&] { bench.write({.measures = true, .metrics = {Metric::Bleu}}); }), "has no bleu");
        QVERIFY(bench.progress.empty());
    }

    void aClickOvertakesTheMeasurementAndACancelEndsIt() {
        const Scratch data, target;
        std::atomic<bool> isMeasuring = false, hasEnded = false;
        Ending ending;
        BlockingSession session(Pace::Interactive);
        const Fixture fixture("t5");
        const auto workspace = session.open(withLongData(fixture.request, data, 200));
        Listener<ExportReport> listener;
        listener.progress = [&](const Progress& step) { isMeasuring = step.activity == "Measuring the export"; };
        listener.ended = [&](const Ending& how) {
            ending = how;
            hasEnded = true;
        };
        const auto request = session.session.exportCheckpoint(
            workspace, {.mask = maskOf(workspace, "enc.0.0"), .folder = target.path("out"), .measures = true},
            listener);
        waitFor(isMeasuring);
        QVERIFY(!session.inspect(workspace, {"a b"}, "enc.1.1").attention.empty());
        QVERIFY(!hasEnded);
        request.cancel();
        waitFor(hasEnded);
        QCOMPARE(ending.status, Ending::Status::Cancelled);
        QVERIFY(fs::is_empty(target.path()));
    }
};

REGISTER_SUITE(ModelCardTest);

} // namespace headscope::test

#include "modelcardtest.moc"
