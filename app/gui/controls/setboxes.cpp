#include "app/gui/controls/setboxes.h"

#include "app/gui/state/calibration.h"
#include "app/gui/state/paths.h"
#include "widgets/look.h"

#include <QComboBox>

namespace headscope {

QComboBox* sampleBox(Desk& desk) {
    auto* box = compactBox("trialSample", QObject::tr("How many examples to measure on. A sample is seeded."));
    box->addItem(QObject::tr("All examples"), 0);
    for (const int size : {32, 64, 128, 256, 512, 1024, 4096})
        box->addItem(QObject::tr("Sample of %1").arg(formatCount(size)), size);
    auto* focus = &desk.focus;
    QObject::connect(box, &QComboBox::activated, focus,
                     [box, focus] { focus->setTrialSample(box->currentData().toInt()); });
    QObject::connect(focus, &Focus::trialSampleChanged, box, [box, focus] {
        chooseOrAdd(box, focus->trialSample(), QObject::tr("Sample of %1").arg(formatCount(focus->trialSample())));
    });
    QObject::connect(&desk.document, &Document::opened, box,
                     [box, &desk] { box->setEnabled(desk.document.hasData()); });
    return box;
}

void listSets(QComboBox* box, const Document& document) {
    const int chosen = box->currentIndex();
    box->clear();
    for (const auto& set : document.study().sets)
        box->addItem(document.nameOf(set));
    box->setCurrentIndex(chosen == 1 && box->count() > 1 ? 1 : 0);
    box->setVisible(box->count() > 1);
}

WorkspaceHandle chosenSet(const QComboBox* box, const Document& document) {
    return box->currentIndex() == 1 && document.secondSet() ? document.secondSet() : document.workspace();
}

QString describeSet(const Document& document, const WorkspaceHandle& set) {
    return QObject::tr("%1 on %2").arg(shortModelName(infoOf(set).request.model), document.nameOf(set));
}

QComboBox* calibrationBox(Document& document, const QString& name, const QString& description, const QString& use) {
    auto* box = compactBox(name, description);
    box->setMaximumWidth(box->fontMetrics().averageCharWidth() * 50);
    QObject::connect(box, &QComboBox::activated, &document,
                     [&document](int index) { document.setPruningData(pruningChoicesOf(document.study()).at(index)); });
    QObject::connect(&document, &Document::pruningDataChanged, box, [&document, box, use] {
        box->clear();
        for (const auto& data : pruningChoicesOf(document.study())) {
            box->addItem((data.evaluation ? use : QObject::tr("Split %1")).arg(document.nameOf(data.calibration)));
            if (data == document.study().pruningData)
                box->setCurrentIndex(box->count() - 1);
        }
    });
    return box;
}

QString noTestSet() {
    return QObject::tr("This needs a test set. Add one at the top of the window.");
}

} // namespace headscope
