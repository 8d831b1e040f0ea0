#include "widgets/messagebar.h"

#include <QApplication>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace headscope {

MessageBar::MessageBar(QWidget* parent) : QFrame(parent), m_text(asParagraph(plainLabel())) {
    auto* dismiss = new QPushButton(tr("Dismiss"));
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 6, 12, 6);
    layout->addWidget(m_text, 1);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    setAutoFillBackground(true);
    hide();
}

void MessageBar::showMessage(const QString& text, Tone tone) {
    auto tinted = QApplication::palette();
    tinted.setColor(QPalette::Window, blend(tinted.color(QPalette::Base), colourOf(tone, tinted), 0.16F));
    setPalette(tinted);
    m_text->setText(text);
    show();
}

QString MessageBar::text() const {
    return isHidden() ? QString() : m_text->text();
}

} // namespace headscope
