#pragma once

#include "app/gui/controls/pruningtext.h"
#include "app/gui/state/desk.h"
#include "tests/support/menudriver.h"
#include "tests/support/trialdriver.h"
#include "widgets/plots/curveplot.h"

#include <QSpinBox>

namespace headscope::test {

/// A fixture's test set as two files that share no example: 32 rows to report on, and 16 to calibrate on.
struct PruningSets {
    explicit PruningSets(const QString& family = "distilbert") : reported(Fixture(family).request) {
        const auto lines = toQString(readFile(reported.data.path)).split('\n', Qt::SkipEmptyParts);
        std::array tables{lines.front() + '\n', lines.front() + '\n'};
        for (int line = 1; line < lines.size(); ++line)
            tables.at(line % 3 == 0 ? 1 : 0) += lines[line] + '\n';
        reported.data.path = scratch.write("dev.tsv", tables[0].toStdString());
        calibration = {{.path = scratch.write("train.tsv", tables[1].toStdString())}, reported.prefix};
    }

    Scratch scratch;
    OpenRequest reported;
    DataRequest calibration;
};

/// The window at the Shrink page, measuring the loss, which tells any two models apart.
class PruningDriver : public TrialDriver {
public:
    explicit PruningDriver(const OpenRequest& request) : TrialDriver(request, "shrinkPage") {
        choose("metric", "Loss");
        choose("pruneBudget", "Remove");
        settle();
    }
    explicit PruningDriver(const PruningSets& sets) : PruningDriver(sets.reported) {
        press("openCalibration");
        enter("data", sets.calibration.data.path);
        accept();
    }

    CurvePlot* plot(const QString& name = "qualityPlot") { return plotOnPage<CurvePlot>(name); }
    const std::vector<CurvePlot::Curve>& curves() { return plot()->content().curves; }
    QStringList curveNames() {
        QStringList names;
        for (const auto& curve : curves())
            names << curve.name;
        return names;
    }
    const CurvePoint& point(int curve, int index) { return desk().curves.shown().at(curve)->points.at(index); }

    /// Leaves only these ticked.
    void chooseMethods(const QStringList& names) {
        for (const auto method : pruneMethods)
            if (const auto title = plainTitleOf(method); entryAt(*this, {"pruneMethods", title})->isChecked() !=
                                                         names.contains(toQString(pruneMethodName(method))))
                pick(*this, {"pruneMethods", title});
    }
    void setShare(int percent) { onPage<QSpinBox>("pruneShare")->setValue(percent); }
    /// Undoes the result, which would be the mask.
    void prune() {
        const auto before = desk().document.mask();
        runButton()->text() == "Export…" ? press("shrinkAgain") : pressRun();
        settle();
        if (desk().document.mask() != before)
            desk().document.undoStack()->undo();
        settle();
    }
    /// Without waiting for the engine.
    void clickPoint(int curve, int index) {
        QTest::mouseClick(plot(), Qt::LeftButton, {}, plot()->positionOf(curves().at(curve).points.at(index)));
    }
    void applyPoint(int curve, int index) {
        clickPoint(curve, index);
        settle();
    }
    double shownQuality() { return desk().impact.evaluation()->estimates.front().value; }
};

} // namespace headscope::test
