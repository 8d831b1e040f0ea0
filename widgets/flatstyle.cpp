#include "widgets/flatstyle.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QPainter>
#include <QPushButton>
#include <QStyleOption>

namespace headscope {
namespace {

constexpr double cornerRadius = 5;
constexpr int menuArrowWidth = 10;
constexpr auto primaryProperty = "isPrimary";

bool isPrimary(const QStyleOption& option, const QWidget* widget) {
    const auto* button = qobject_cast<const QPushButton*>(widget);
    return button && option.state.testFlag(QStyle::State_Enabled) &&
           (button->isDefault() || button->property(primaryProperty).toBool());
}

bool hasKeyboardFocus(const QStyleOption& option) {
    return option.state.testFlag(QStyle::State_HasFocus) && option.state.testFlag(QStyle::State_KeyboardFocusChange);
}

bool hasMenu(const QStyleOption* option) {
    const auto* button = qstyleoption_cast<const QStyleOptionToolButton*>(option);
    return button && button->features.testFlag(QStyleOptionToolButton::HasMenu);
}

void drawPanel(QPainter& painter, const QStyleOption& option, QColor filling, QColor line) {
    const auto ink = option.palette.color(QPalette::Active, QPalette::WindowText);
    if (option.state.testFlag(QStyle::State_Sunken))
        filling = blend(filling, ink, 0.16F);
    else if (option.state.testFlag(QStyle::State_MouseOver) && option.state.testFlag(QStyle::State_Enabled))
        filling = blend(filling, ink, 0.08F);
    const double width = hasKeyboardFocus(option) ? 2 : 1;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen({hasKeyboardFocus(option) ? ink : line, width});
    painter.setBrush(filling);
    painter.drawRoundedRect(QRectF(option.rect).adjusted(width / 2, width / 2, -width / 2, -width / 2), cornerRadius,
                            cornerRadius);
    painter.restore();
}

} // namespace

void makePrimary(QPushButton* button) {
    button->setProperty(primaryProperty, true);
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
    const auto& palette = option->palette;
    const auto accent = palette.color(QPalette::Active, QPalette::Highlight);
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (element == PE_PanelButtonCommand || element == PE_PanelButtonTool) {
        const auto window = palette.color(QPalette::Window);
        if (isPrimary(*option, widget))
            drawPanel(*painter, *option, accent, accent);
        else if (element == PE_PanelButtonTool && option->state.testFlag(State_On))
            drawPanel(*painter, *option, blend(window, accent, 0.16F), Qt::transparent);
        else if (option->state.testFlag(State_AutoRaise))
            drawPanel(*painter, *option, window, Qt::transparent);
        else
            drawPanel(*painter, *option, palette.color(QPalette::Button), palette.color(QPalette::Mid));
    } else if (button && (element == PE_IndicatorCheckBox || element == PE_IndicatorRadioButton) && isDark(palette)) {
        // Fusion outlines these in a darker shade of the window, which a dark theme cannot show.
        auto outlined = *button;
        outlined.palette.setColor(QPalette::Window, palette.color(QPalette::WindowText));
        QProxyStyle::drawPrimitive(element, &outlined, painter, widget);
    } else if (const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option);
               header && element == PE_IndicatorHeaderArrow) {
        // On Linux, Fusion's points up for a falling order.
        QProxyStyle::drawPrimitive(header->sortIndicator == QStyleOptionHeader::SortUp ? PE_IndicatorArrowDown
                                                                                       : PE_IndicatorArrowUp,
                                   option, painter, widget);
    } else if (element == PE_Frame && widget && widget->windowType() == Qt::Popup) {
        // Fusion's outline is lost on a dark theme, and with it the edge of a list that lies over other fields.
        painter->save();
        painter->setPen(accent);
        painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
        painter->restore();
    } else if (element != PE_FrameFocusRect || !qobject_cast<const QPushButton*>(widget)) {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
    }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
    const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
    if (element == CE_PushButtonLabel && button && isPrimary(*option, widget)) {
        auto onAccent = *button;
        onAccent.palette.setColor(QPalette::ButtonText, option->palette.color(QPalette::HighlightedText));
        QProxyStyle::drawControl(element, &onAccent, painter, widget);
    } else if (element == CE_ToolButtonLabel && hasMenu(option)) {
        auto label = *qstyleoption_cast<const QStyleOptionToolButton*>(option);
        label.rect.adjust(0, 0, -menuArrowWidth, 0);
        QProxyStyle::drawControl(element, &label, painter, widget);
    } else if (element == CE_TabBarTabShape) {
        const bool isChosen = option->state.testFlag(State_Selected);
        const auto line = option->rect.adjusted(0, option->rect.height() - (isChosen ? 3 : 1), 0, 0);
        painter->fillRect(line,
                          option->palette.color(QPalette::Active, isChosen ? QPalette::Highlight : QPalette::Mid));
    } else if (element == CE_HeaderSection || element == CE_HeaderEmptyArea) {
        painter->fillRect(option->rect, option->palette.base());
        if (option->state.testFlag(State_Horizontal))
            painter->fillRect(option->rect.adjusted(0, option->rect.height() - 1, 0, 0), option->palette.mid());
    } else {
        QProxyStyle::drawControl(element, option, painter, widget);
    }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const {
    if (control != CC_ToolButton || !hasMenu(option))
        return QProxyStyle::drawComplexControl(control, option, painter, widget);
    // Fusion tucks the arrow into a corner.
    auto part = *qstyleoption_cast<const QStyleOptionToolButton*>(option);
    if (!part.state.testFlag(State_AutoRaise) || part.state.testAnyFlags(State_MouseOver | State_Sunken) ||
        hasKeyboardFocus(part))
        drawPrimitive(PE_PanelButtonTool, &part, painter, widget);
    part.rect.adjust(spacing::tight, 0, -spacing::tight, 0);
    drawControl(CE_ToolButtonLabel, &part, painter, widget);
    part.rect.setLeft(part.rect.right() - menuArrowWidth + 1);
    drawPrimitive(PE_IndicatorArrowDown, &part, painter, widget);
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& size,
                                  const QWidget* widget) const {
    const auto fitted = QProxyStyle::sizeFromContents(type, option, size, widget);
    if (type == CT_ToolButton && hasMenu(option))
        return fitted + QSize(spacing::usual, spacing::tight);
    if (type == CT_PushButton)
        return fitted + QSize(spacing::usual + spacing::tight, spacing::tight);
    return type == CT_ComboBox || type == CT_SpinBox || type == CT_LineEdit ? fitted + QSize(0, spacing::tight)
                                                                            : fitted;
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
    return metric == PM_LayoutHorizontalSpacing || metric == PM_LayoutVerticalSpacing
               ? spacing::usual
               : QProxyStyle::pixelMetric(metric, option, widget);
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* data) const {
    return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, data);
}

} // namespace headscope
