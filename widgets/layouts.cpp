#include "widgets/layouts.h"

#include "widgets/fieldrows.h"
#include "widgets/flowlayout.h"
#include "widgets/look.h"

#include <QDialog>
#include <QLabel>
#include <QScrollArea>

namespace headscope {
namespace {

template <typename Layout>
Layout* layoutIn(QWidget* parent, int gap, const QMargins& margins) {
    auto* layout = new Layout(parent);
    layout->setContentsMargins(margins);
    layout->setSpacing(gap);
    return layout;
}

} // namespace

QHBoxLayout* rowIn(QWidget* parent, int gap) {
    return layoutIn<QHBoxLayout>(parent, gap, {});
}

QVBoxLayout* columnIn(QWidget* parent, int gap) {
    return layoutIn<QVBoxLayout>(parent, gap, {});
}

QLayout* flowIn(QWidget* parent) {
    return layoutIn<FlowLayout>(parent, spacing::usual, {});
}

QVBoxLayout* pageIn(QWidget* page) {
    return layoutIn<QVBoxLayout>(page, spacing::usual, {spacing::wide, spacing::usual, spacing::wide, spacing::usual});
}

QScrollArea* scrollerAround(QWidget* content, const QString& description) {
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName(description);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidgetResizable(true);
    scroller->setWidget(content);
    content->setAutoFillBackground(false);
    scroller->viewport()->setAutoFillBackground(false);
    return scroller;
}

QWidget* divider(Qt::Orientation orientation) {
    auto* line = new QWidget;
    line->setAutoFillBackground(true);
    line->setBackgroundRole(QPalette::Midlight);
    orientation == Qt::Vertical ? line->setFixedWidth(1) : line->setFixedHeight(1);
    return line;
}

QWidget* titled(const QString& title, QWidget* field) {
    auto* pair = new QWidget;
    auto* label = plainLabel(title, Tone::Muted);
    attachLabel(label, field);
    auto* row = rowIn(pair, spacing::tight);
    row->addWidget(label);
    row->addWidget(field, 1);
    return pair;
}

QDialogButtonBox* buttonsOf(QDialog* dialog, QDialogButtonBox::StandardButtons standard) {
    auto* buttons = new QDialogButtonBox(standard);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    return buttons;
}

} // namespace headscope
