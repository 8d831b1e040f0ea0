#include "widgets/theme.h"

#include "widgets/look.h"

#include <QApplication>
#include <QLabel>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

namespace headscope {
namespace {

struct Colours {
    QColor window, base, button, ink, line, accent;
};

QPalette paletteOf(const Colours& colours) {
    const auto& [window, base, button, ink, line, accent] = colours;
    QPalette palette(button, window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, ink);
        palette.setColor(QPalette::Disabled, role, blend(ink, window, 0.55F));
    }
    for (const auto role : {QPalette::Base, QPalette::ToolTipBase})
        palette.setColor(role, base);
    for (const auto role : {QPalette::Highlight, QPalette::Link})
        palette.setColor(role, accent);
    palette.setColor(QPalette::Disabled, QPalette::Base, window);
    palette.setColor(QPalette::Disabled, QPalette::Light, window);
    palette.setColor(QPalette::AlternateBase, blend(base, ink, 0.04F));
    palette.setColor(QPalette::PlaceholderText, blend(ink, base, 0.45F));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Mid, line);
    palette.setColor(QPalette::Midlight, blend(line, window, 0.4F));
    return palette;
}

/// Qt outlines a check box or a radio button in a darker shade of the window, which a dark theme cannot show.
class OutlinedStyle : public QProxyStyle {
public:
    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
        const bool isIndicator = element == PE_IndicatorCheckBox || element == PE_IndicatorRadioButton;
        if (!button || !isIndicator || button->palette.window().color().lightness() >= 128)
            return QProxyStyle::drawPrimitive(element, option, painter, widget);
        auto outlined = *button;
        outlined.palette.setColor(QPalette::Window, button->palette.windowText().color());
        QProxyStyle::drawPrimitive(element, &outlined, painter, widget);
    }
};

} // namespace

void applyTheme(Theme theme) {
    static const auto systemPalette = QApplication::palette();
    if (!dynamic_cast<OutlinedStyle*>(QApplication::style()))
        QApplication::setStyle(new OutlinedStyle);
    const Colours light{0xF2F2F2, 0xFFFFFF, 0xF2F2F2, 0x111111, 0xB8B8B8, 0x2A75BB};
    const Colours dark{0x2B2D31, 0x1E1F22, 0x3A3D43, 0xE6E7EA, 0x5A5E66, 0x3C82CF};
    const auto palette = theme == Theme::System ? systemPalette : paletteOf(theme == Theme::Dark ? dark : light);
    if (palette == QApplication::palette())
        return;
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    for (auto* widget : QApplication::allWidgets()) {
        // A style sheet reads the palette once.
        if (!widget->styleSheet().isEmpty())
            widget->setStyleSheet(widget->styleSheet());
    }
    for (auto* widget : QApplication::allWidgets())
        if (auto* label = qobject_cast<QLabel*>(widget))
            renewTone(label);
}

} // namespace headscope
