#include "app/gui/controls/calibrationbox.h"

#include "app/gui/state/pruning.h"
#include "app/gui/state/secondset.h"
#include "widgets/look.h"

#include <QComboBox>

namespace headscope {

QComboBox* calibrationBox(Workbench& workbench, const QString& name, const QString& description, const QString& use) {
    auto* box = compactBox(name, description);
    box->setMaximumWidth(box->fontMetrics().averageCharWidth() * 50);
    auto* calibration = &workbench.pruning().calibration;
    QObject::connect(box, &QComboBox::activated, calibration,
                     [calibration](int index) { calibration->setSource(calibration->sources().at(index)); });
    QObject::connect(calibration, &CalibrationChoice::changed, box, [&workbench, calibration, box, use] {
        box->clear();
        for (const auto source : calibration->sources()) {
            const auto data = calibration->dataOf(source);
            box->addItem(
                (data.evaluation ? use : QObject::tr("Split %1")).arg(workbench.secondSet().nameOf(data.calibration)));
            if (source == calibration->source())
                box->setCurrentIndex(box->count() - 1);
        }
    });
    return box;
}

} // namespace headscope
