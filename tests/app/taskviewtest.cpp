#include "engine/task/evaluationjob.h"
#include "tests/support/driver.h"
#include "widgets/controlnames.h"
#include "widgets/estimatetext.h"
#include "widgets/plots/historyplot.h"

#include <QAction>

namespace headscope::test {
namespace {

/// The distilbert fixture's texts, each labelled with `names[i]` where the model gives output i.
OpenRequest relabelledRequest(const Scratch& scratch, const std::vector<std::string>& names) {
    const Fixture fixture("distilbert");
    BlockingSession session;
    const auto workspace = session.open(fixture.request);
    const auto& info = infoOf(workspace);
    const auto outputs = texts(fixture.expected["dense"]["outputs"]);
    std::string table = "text\tlabel\n";
    for (std::size_t row = 0; row < outputs.size(); ++row)
        table += info.examples[row].text + '\t' +
                 names.at(std::ranges::find(info.labels, outputs[row]) - info.labels.begin()) + '\n';
    return {.model = fixture.request.model, .data = {.path = scratch.write("relabelled.tsv", table)}};
}

Estimate coldEstimate(Driver& user, const HeadMask& mask, Metric metric) {
    BlockingSession cold;
    const auto workspace = cold.open(user.info().request);
    return cold.collect<Evaluation>(createEvaluationJob, workspace, EvaluationRequest{mask, {metric}})
        .back()
        .estimates.front();
}

bool hasMeasured(Driver& user, Metric metric) {
    return std::ranges::count(user.desk().impact.evaluation()->estimates, metric, &Estimate::metric) > 0;
}

} // namespace

/// The workspace under each task, metric and kind of checkpoint.
class TaskViewTest : public QObject {
    Q_OBJECT

private slots:
    void showsEveryMetricOfEveryTask_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("task");
        QTest::addColumn<QString>("autoClass");
        QTest::newRow("bart") << "bart-classifier"
                              << "classification"
                              << "AutoModelForSequenceClassification";
        QTest::newRow("marian") << "marian"
                                << "translation"
                                << "AutoModelForSeq2SeqLM";
        QTest::newRow("llama") << "llama"
                               << "causal language modelling"
                               << "AutoModelForCausalLM";
        QTest::newRow("roberta") << "roberta-mlm"
                                 << "masked language modelling"
                                 << "AutoModelForMaskedLM";
    }

    void showsEveryMetricOfEveryTask() {
        QFETCH(const QString, family);
        QFETCH(const QString, task);
        QFETCH(const QString, autoClass);
        Driver user;
        user.launch(Fixture(family).request);
        VERIFY_CONTAINS(user.description(), task);
        QCOMPARE(user.sees("search"), task == "translation");
        QCOMPARE(user.sees("metricCaveat") && user.text("metricCaveat").contains("15% of tokens"),
                 task.startsWith("masked"));
        const auto heads = user.info().layout.heads();
        QCOMPARE(user.heatmap()->scores().values().size(), heads.size());
        user.click(heads.back());
        user.settle();
        QCOMPARE(user.mask(), heads.back().name());
        QVERIFY(!hasMeasured(user, Metric::Kl) && !hasMeasured(user, Metric::Agreement));

        QCOMPARE(user.choices("metric").size(), std::ssize(user.info().availableMetrics()));
        for (const auto metric : user.info().availableMetrics()) {
            user.choose("metric", toQString(metricTitle(metric)));
            user.settle();
            const auto expected = coldEstimate(user, user.desk().document.mask(), metric);
            QCOMPARE(user.text("value"), formatMetric(expected.value, metric));
            QCOMPARE(user.text("change"), formatMetricChange(expected.change(), metric));
        }
        user.shortcut(Qt::Key_E);
        user.press("compatible");
        VERIFY_CONTAINS(user.text("formatDescription"), autoClass);
    }

    void neverMixesMetricsInTheHistory() {
        Driver user;
        user.launch(Fixture("distilbert").request);
        for (const int layer : {0, 1}) {
            user.clickRowLabel({AttentionKind::Encoder, layer});
            user.settle();
        }
        const auto& points = user.find<HistoryPlot>()->points();
        user.choose("metric", "KL");
        QVERIFY(points.empty());
        user.settle();
        QCOMPARE(points.size(), 1U);
        user.press("completeHistory");
        user.settle();
        QCOMPARE(points.size(), 3U);
        QVERIFY(!user.sees("completeHistory"));
        for (const auto& point : points) {
            const auto& mask = user.desk().document.study().history.at(point.edit).mask;
            VERIFY_CLOSE(point.estimate.value, coldEstimate(user, mask, Metric::Kl).value, 1e-4);
        }
        user.choose("metric", "Accuracy");
        QCOMPARE(std::ranges::count_if(points, [](const auto& at) { return at.estimate.metric == Metric::Accuracy; }),
                 3);
    }

    void coloursARiseInPerplexityAsBadAndKeepsItShort() {
        const Estimate estimate{Metric::Perplexity, 3.21e12, 30, Interval{1e12, 5e12}};
        QCOMPARE(formatMetricChange(estimate.change(), Metric::Perplexity), "+3.2e12");
        QCOMPARE(toneOfChange(estimate), Tone::Bad);
        QCOMPARE(formatMetric(12345.678, Metric::Perplexity), "12,346");
        QCOMPARE(formatMetric(HUGE_VAL, Metric::Perplexity), "∞");
    }

    void saysThatFiguresWithoutAnswersAreNotQuality() {
        for (const char* family : {"bert", "t5"}) {
            auto request = Fixture(family).request;
            request.data.ignoresAnswers = true;
            Driver user;
            user.launch(request);
            QCOMPARE(user.choices("metric"), (QStringList{"Agreement with original", "KL to original"}));
            QCOMPARE(user.text("value"), "100.00");
            VERIFY_CONTAINS(user.text("metricCaveat"), "not a measure of quality");
            QVERIFY(!user.text("details").contains("Length ratio"));
            QVERIFY(!hasMeasured(user, Metric::Kl));
        }
    }

    void offersLabelsThatFitAndAppliesThemOnlyWhenAsked() {
        const Scratch scratch;
        Driver user;
        user.launch(relabelledRequest(scratch, {"pear", "apple", "quince"}), "enc.0.0");
        QVERIFY(!user.desk().document.info());
        VERIFY_CONTAINS(user.message(), "apple");
        user.press("offer");
        user.settle();
        QCOMPARE(user.mask(), "enc.0.0");
        user.shortcut(Qt::Key_Z);
        user.settle();
        QCOMPARE(user.text("value"), "100.00");
        QVERIFY(!user.sees("offer"));
    }

    void warnsOnceOfLabelsInTheWrongOrder() {
        const Scratch scratch;
        Driver user;
        user.launch(relabelledRequest(scratch, {"1", "0", "2"}));
        QVERIFY(user.info().request.data.labels.empty());
        const auto warning = toQString(user.desk().impact.evaluation()->labelWarning);
        QVERIFY(!warning.isEmpty());
        VERIFY_CONTAINS(user.message(), withControlNames(warning));
        user.press("dismiss");
        user.click(encoderHead(0, 0));
        user.settle();
        QCOMPARE(user.message(), "");

        user.shortcut(Qt::Key_Z);
        user.window.findChild<QAction*>("notes")->trigger();
        user.press("offer");
        user.giveUpUnsavedWork();
        user.settle();
        QCOMPARE(user.text("value"), "100.00");
        QCOMPARE(user.message(), "");
    }

    void keepsNotesReachableAfterTheyAreDismissed() {
        auto request = Fixture("bert").request;
        request.maxLength = 6;
        Driver user;
        user.launch(request);
        user.press("dismiss");
        QCOMPARE(user.message(), "");
        auto* notes = user.window.findChild<QAction*>("notes");
        QVERIFY(notes->isVisible());
        notes->trigger();
        VERIFY_CONTAINS(user.message(), "6 tokens");
    }

    void leavesRemovedHeadsOutOfEveryEditAndCount() {
        Driver user;
        user.launch(Fixture("bert-pruned").request);
        const auto& layout = user.info().layout;
        const auto heads = layout.heads();
        QVERIFY(!layout.removedHeads().empty());
        for (const auto removed : layout.removedHeads()) {
            user.click(removed);
            VERIFY_CONTAINS(user.toolTip(removed), toQString(removed.name()) + " was removed");
        }
        QCOMPARE(user.desk().document.undoStack()->count(), 0);
        for (const auto key : {Qt::Key_Right, Qt::Key_Down, Qt::Key_Down, Qt::Key_Left, Qt::Key_Up, Qt::Key_Up}) {
            QTest::keyClick(user.heatmap(), key);
            QVERIFY(layout.contains(user.desk().focus.currentHead()));
        }
        for (const auto layer : layout.layers())
            user.clickRowLabel(layer);
        QCOMPARE(user.text("headsOff"), QString("%1 of %1 heads off").arg(heads.size()));
        VERIFY_CONTAINS(user.text("removed"), QString("(%1)").arg(layout.removedHeads().size()));
    }

    void drawsRemovedHeadsUnlikeOffOnesAndStepsOverAnEmptyLayer() {
        HeadLayout layout;
        for (int layer = 0; layer < 3; ++layer)
            layout.addLayer({AttentionKind::Encoder, layer}, 2);
        for (const auto head : {encoderHead(1, 0), encoderHead(1, 1), encoderHead(2, 0)})
            layout.remove(head);
        HeatmapView view;
        view.setHeadLayout(layout);
        view.setHeadMask(HeadMask::parse("enc.0.1", layout));
        view.show();
        QTest::qWait(50);
        const auto lookOf = [&view](HeadId head) {
            QRect middle(0, 0, 16, 16);
            middle.moveCenter(view.cellRect(head).center());
            return view.grab(middle).toImage();
        };
        QVERIFY(lookOf(encoderHead(1, 1)) != lookOf(encoderHead(0, 1)));
        QVERIFY(lookOf(encoderHead(1, 1)) != lookOf(encoderHead(2, 1)));

        HeadId chosen;
        connect(&view, &HeatmapView::headChosen, [&chosen](HeadId head) { chosen = head; });
        QTest::keyClick(&view, Qt::Key_Down);
        QCOMPARE(chosen.name(), "enc.2.1");
    }
};

REGISTER_SUITE(TaskViewTest);

} // namespace headscope::test

#include "taskviewtest.moc"
