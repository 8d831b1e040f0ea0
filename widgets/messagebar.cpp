#include "widgets/messagebar.h"

#include <QAccessible>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>

namespace headscope {

MessageBar::MessageBar(QWidget* parent) : QFrame(parent), m_text(asParagraph(plainLabel())), m_offer(new QPushButton) {
    auto* dismiss = new QPushButton(tr("Dismiss"));
    dismiss->setObjectName("dismiss");
    m_offer->setObjectName("offer");
    connect(m_offer, &QPushButton::clicked, this, [this] {
        // A copy, since the action may replace the message.
        const auto action = m_action;
        action();
    });
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 6, 12, 6);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_offer, 0, Qt::AlignTop);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void MessageBar::showMessage(const QString& text, Tone tone) {
    m_tone = tone;
    m_text->setText(text);
    m_offer->hide();
    show();
    update();
    QAccessibleEvent alert(m_text, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void MessageBar::paintEvent(QPaintEvent*) {
    QPainter(this).fillRect(rect(), blend(palette().color(QPalette::Base), colourOf(m_tone, palette()), 0.16F));
}

void MessageBar::hideError() {
    if (m_tone == Tone::Bad)
        hide();
}

void MessageBar::forbidDismissing() {
    delete findChild<QPushButton*>("dismiss");
}

void MessageBar::offer(const QString& text, const QString& toolTip, std::function<void()> action) {
    m_action = std::move(action);
    m_offer->setText(text);
    m_offer->setToolTip("<p>" + toolTip.toHtmlEscaped() + "</p>");
    m_offer->show();
}

void MessageBar::offerLabels(const LabelOffer& offer, std::function<void()> reopen) {
    QStringList pairs;
    for (const auto& label : offer.labels)
        pairs << tr("output %1 is \"%2\"").arg(pairs.size()).arg(toQString(label));
    this->offer(tr("Reopen with these labels"), pairs.join(", "), std::move(reopen));
}

QString MessageBar::text() const {
    return isHidden() ? QString() : m_text->text();
}

} // namespace headscope
