#include "widgets/fieldrows.h"

#include <QLabel>

namespace headscope {

void attachLabel(QLabel* label, QWidget* field) {
    auto* part = field->focusProxy() && field->focusPolicy() == Qt::NoFocus ? field->focusProxy() : field;
    for (auto* child : field->findChildren<QWidget*>())
        if (part->focusPolicy() == Qt::NoFocus && !child->isWindow() && (child->focusPolicy() & Qt::TabFocus) != 0)
            part = child;
    label->setBuddy(part);
    if (part == field->focusProxy())
        part->setAccessibleName(label->text().remove('&'));
}

FieldRows::FieldRows() {
    setColumnStretch(1, 1);
}

void FieldRows::addRow(const QString& title, QWidget* field) {
    const int row = static_cast<int>(m_titles.size());
    auto* label = new QLabel(title);
    attachLabel(label, field);
    // Wide enough for any title, so that fields stay in place as rows come and go.
    setColumnMinimumWidth(0, std::max(columnMinimumWidth(0), label->sizeHint().width()));
    addWidget(label, row, 0);
    addWidget(field, row, 1);
    m_titles[field] = label;
}

void FieldRows::setRowVisible(QWidget* field, bool isVisible) {
    m_titles.at(field)->setVisible(isVisible);
    field->setVisible(isVisible);
}

} // namespace headscope
