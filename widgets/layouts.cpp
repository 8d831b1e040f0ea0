#include "widgets/layouts.h"

#include <QDialog>

namespace headscope {
namespace {

template <typename Layout>
Layout* layoutIn(QWidget* parent, int spacing, const QMargins& margins) {
    auto* layout = new Layout(parent);
    layout->setContentsMargins(margins);
    layout->setSpacing(spacing);
    return layout;
}

} // namespace

QHBoxLayout* rowIn(QWidget* parent, int spacing) {
    return layoutIn<QHBoxLayout>(parent, spacing, {});
}

QVBoxLayout* columnIn(QWidget* parent, int spacing) {
    return layoutIn<QVBoxLayout>(parent, spacing, {});
}

QVBoxLayout* pageIn(QWidget* tab, int spacing) {
    return layoutIn<QVBoxLayout>(tab, spacing, {6, 4, 6, 2});
}

QDialogButtonBox* buttonsOf(QDialog* dialog, QDialogButtonBox::StandardButtons standard) {
    auto* buttons = new QDialogButtonBox(standard);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    return buttons;
}

} // namespace headscope
