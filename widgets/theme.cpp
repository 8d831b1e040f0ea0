#include "widgets/theme.h"

#include "widgets/flatstyle.h"
#include "widgets/look.h"

#include <QApplication>
#include <QLabel>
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
    palette.setColor(QPalette::Highlight, accent);
    palette.setColor(QPalette::Link, isDark(palette) ? accent.lighter(150) : accent);
    palette.setColor(QPalette::Disabled, QPalette::Base, window);
    palette.setColor(QPalette::Disabled, QPalette::Light, window);
    palette.setColor(QPalette::AlternateBase, blend(base, ink, 0.04F));
    palette.setColor(QPalette::PlaceholderText, blend(ink, base, 0.45F));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Mid, line);
    palette.setColor(QPalette::Midlight, blend(line, window, 0.4F));
    return palette;
}

} // namespace

void applyTheme(Theme theme) {
    static const bool isSystemDark = isDark(QApplication::palette());
    if (!dynamic_cast<FlatStyle*>(QApplication::style()))
        QApplication::setStyle(new FlatStyle);
    const Colours light{0xF5F6F8, 0xFFFFFF, 0xFFFFFF, 0x171B21, 0xC3C9D2, 0x1F66C7};
    const Colours dark{0x22252A, 0x191B1F, 0x33373E, 0xE6E8EC, 0x4D535D, 0x2F6FD0};
    const auto palette = paletteOf((theme == Theme::System ? isSystemDark : theme == Theme::Dark) ? dark : light);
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
