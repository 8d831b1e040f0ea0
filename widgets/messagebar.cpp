#include "widgets/messagebar.h"

#include "widgets/controlnames.h"
#include "widgets/layouts.h"

#include <QAccessible>
#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace headscope {

MessageBar::MessageBar(QWidget* parent) : QFrame(parent), m_text(asParagraph(plainLabel())), m_offer(new QPushButton) {
    auto* dismiss = quietButton("dismiss", tr("Dismiss"), "close");
    dismiss->setToolButtonStyle(Qt::ToolButtonIconOnly);
    dismiss->setToolTip(dismiss->text());
    m_offer->setObjectName("offer");
    connect(m_offer, &QPushButton::clicked, this, [this] {
        // A copy, since the action may replace the message.
        const auto action = m_action;
        action();
    });
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(spacing::wide, spacing::usual, spacing::usual, spacing::usual);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_offer, 0, Qt::AlignTop);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void MessageBar::floatOver(QWidget* area) {
    m_floats = true;
    setParent(area);
    area->installEventFilter(this);
    hide();
}

bool MessageBar::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::Resize)
        place();
    return QFrame::eventFilter(watched, event);
}

void MessageBar::place() {
    if (!m_floats)
        return;
    const auto room = parentWidget()->rect() - QMargins(spacing::usual, spacing::usual, spacing::usual, spacing::usual);
    const int width = std::min(room.width(), fontMetrics().averageCharWidth() * (m_offer->isHidden() ? 92 : 120));
    QRect place(0, 0, width, std::min(room.height(), layout()->totalHeightForWidth(width)));
    place.moveBottomRight(room.bottomRight());
    setGeometry(place);
    raise();
}

void MessageBar::showMessage(const QString& text, Tone tone) {
    m_tone = tone;
    m_mayBeLeft = tone == Tone::Good;
    m_text->setText(withControlNames(text));
    m_offer->hide();
    place();
    show();
    update();
    QAccessibleEvent alert(m_text, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void MessageBar::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const auto colour = colourOf(m_tone, palette());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(m_floats ? QPen(colour) : QPen(Qt::NoPen));
    painter.setBrush(blend(palette().color(QPalette::Base), colour, 0.14F));
    const int radius = m_floats ? spacing::tight : 0;
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
}

void MessageBar::hideError() {
    if (m_tone == Tone::Bad)
        hide();
}

void MessageBar::leave() {
    if (m_mayBeLeft)
        hide();
}

void MessageBar::forbidDismissing() {
    delete findChild<QToolButton*>("dismiss");
}

void MessageBar::offer(const QString& text, const QString& toolTip, std::function<void()> action) {
    m_action = std::move(action);
    m_offer->setText(text);
    m_offer->setToolTip("<p>" + toolTip.toHtmlEscaped() + "</p>");
    m_offer->show();
    place();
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
