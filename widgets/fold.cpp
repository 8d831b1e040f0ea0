#include "widgets/fold.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QToolButton>

namespace headscope {

Fold::Fold(const char* name, const QString& title, QWidget* content, QWidget* parent)
    : QWidget(parent), m_toggle(quietButton(name, title)), m_content(content) {
    m_toggle->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(m_toggle);
    layout->addWidget(content);
    connect(m_toggle, &QToolButton::clicked, this, [this] { setOpen(m_content->isHidden()); });
    setOpen(false);
}

void Fold::setOpen(bool isOpen) {
    m_toggle->setArrowType(isOpen ? Qt::DownArrow : Qt::RightArrow);
    m_content->setVisible(isOpen);
}

} // namespace headscope
