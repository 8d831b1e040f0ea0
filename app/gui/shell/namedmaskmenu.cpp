#include "app/gui/shell/namedmaskmenu.h"

#include "widgets/look.h"

#include <QInputDialog>

namespace headscope {

NamedMaskMenu::NamedMaskMenu(Desk& desk, QWidget* parent) : QMenu(tr("Named &masks"), parent), m_desk(desk) {
    connect(this, &QMenu::aboutToShow, this, &NamedMaskMenu::fill);
    connect(&desk.document, &Document::opened, this, &QMenu::close);
}

void NamedMaskMenu::askForName() {
    auto* dialog = new QInputDialog(parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Name this mask"));
    dialog->setLabelText(tr("A &name for the mask (%1):").arg(describeMask(m_desk.document.mask())));
    connect(dialog, &QInputDialog::textValueSelected, this, [this](const QString& text) {
        if (const auto name = text.simplified(); !name.isEmpty())
            m_desk.document.nameMask(name.toStdString());
    });
    connect(&m_desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

void NamedMaskMenu::fill() {
    qDeleteAll(findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    clear();
    const auto& masks = m_desk.document.study().namedMasks;
    if (masks.empty()) {
        addAction(tr("None yet. Use \"Name this mask\"."))->setEnabled(false);
        return;
    }
    auto* forget = new QMenu(tr("&Forget"), this);
    for (const auto& named : masks) {
        // By name, so that the menu keeps no weights alive.
        const auto name = named.name;
        auto* action = addAction(menuText(toQString(name) + " (" + describeMask(named.mask) + ')'), this,
                                 [this, name] { m_desk.document.applyNamedMask(name); });
        action->setCheckable(true);
        action->setChecked(named.mask == m_desk.document.mask());
        forget->addAction(menuText(toQString(name)), this, [this, name] { m_desk.document.forgetNamedMask(name); });
    }
    addSeparator();
    addMenu(forget);
}

} // namespace headscope
