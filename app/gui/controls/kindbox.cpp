#include "app/gui/controls/kindbox.h"

#include "app/gui/controls/pruningtext.h"
#include "widgets/look.h"

#include <QComboBox>

namespace headscope {

QComboBox* kindBox(Desk& desk, const QString& name, const QString& description) {
    auto* box = compactBox(name, description);
    QObject::connect(&desk.document, &Document::opened, box, [&desk, box] {
        box->clear();
        box->addItem(QObject::tr("All attention"));
        for (const auto kind : attentionKinds)
            if (desk.document.info()->layout.layerCount(kind) > 0)
                box->addItem(QObject::tr("Only %1").arg(toQString(kindsTitle({kind}))), static_cast<int>(kind));
        box->setVisible(box->count() > 2);
    });
    return box;
}

std::set<AttentionKind> chosenKinds(const QComboBox* box) {
    if (box->currentIndex() <= 0 || box->isHidden())
        return {};
    return {static_cast<AttentionKind>(box->currentData().toInt())};
}

} // namespace headscope
