#include "app/gui/controls/kindbox.h"

#include "app/gui/state/pruningtext.h"
#include "widgets/look.h"

#include <QComboBox>

namespace headscope {

QComboBox* kindBox(Workbench& workbench, const QString& name, const QString& description) {
    auto* box = compactBox(name, description);
    QObject::connect(&workbench, &Workbench::opened, box, [&workbench, box] {
        box->clear();
        box->addItem(QObject::tr("All attention"));
        for (const auto kind : attentionKinds)
            if (workbench.info()->layout.layerCount(kind) > 0)
                box->addItem(QObject::tr("Only %1").arg(kindTitle(kind)), static_cast<int>(kind));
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
