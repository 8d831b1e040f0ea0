#include "widgets/messagebar.h"

#include <QApplication>
#include <QHBoxLayout>
#include <QLabel>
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
    setAutoFillBackground(true);
    hide();
}

void MessageBar::showMessage(const QString& text, Tone tone) {
    auto tinted = QApplication::palette();
    tinted.setColor(QPalette::Window, blend(tinted.color(QPalette::Base), colourOf(tone, tinted), 0.16F));
    setPalette(tinted);
    m_text->setText(text);
    m_offer->hide();
    show();
}

void MessageBar::offerLabels(const LabelOffer& offer, std::function<void()> reopen) {
    QStringList pairs;
    for (const auto& label : offer.labels)
        pairs << tr("output %1 is \"%2\"").arg(pairs.size()).arg(toQString(label));
    m_action = std::move(reopen);
    m_offer->setText(tr("Reopen with these labels"));
    m_offer->setToolTip("<p>" + pairs.join(", ").toHtmlEscaped() + "</p>");
    m_offer->show();
}

QString MessageBar::text() const {
    return isHidden() ? QString() : m_text->text();
}

} // namespace headscope
