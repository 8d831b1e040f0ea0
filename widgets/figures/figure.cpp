#include "widgets/figures/figure.h"

#include <QPalette>
#include <QVariant>
#include <QWidget>

namespace headscope {
namespace {

constexpr auto schemeProperty = "paperScheme";
constexpr auto sizeProperty = "paperSize";

} // namespace

void setOnPaper(QWidget* widget, std::optional<QSize> size, PaperScheme scheme) {
    widget->setProperty(sizeProperty, size ? QVariant(*size) : QVariant());
    widget->setProperty(schemeProperty, static_cast<int>(scheme));
}

QPalette paperPalette() {
    QPalette palette(Qt::white, Qt::white);
    for (const auto role : {QPalette::Window, QPalette::Base})
        palette.setColor(role, Qt::white);
    for (const auto role : {QPalette::WindowText, QPalette::Text})
        palette.setColor(role, Qt::black);
    palette.setColor(QPalette::Highlight, 0x2166AC);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

QString captionOf(const Figure& figure) {
    QStringList sentences;
    for (const auto& part : {figure.title, figure.caption, figure.caveat})
        if (const auto text = part.simplified(); !text.isEmpty())
            sentences << (text.endsWith('.') ? text : text + '.');
    return sentences.join(' ');
}

Figure withWords(Figure drawing, const Figure& words) {
    drawing.name = words.name;
    drawing.title = words.title;
    drawing.caption = words.caption;
    drawing.caveat = words.caveat;
    drawing.command = words.command;
    return drawing;
}

bool isOnPaper(const QWidget* widget) {
    return widget->property(sizeProperty).isValid();
}

PaperScheme paperSchemeOf(const QWidget* widget) {
    return static_cast<PaperScheme>(widget->property(schemeProperty).toInt());
}

std::optional<QSize> paperSizeOf(const QWidget* widget) {
    return isOnPaper(widget) ? std::optional(widget->property(sizeProperty).toSize()) : std::nullopt;
}

} // namespace headscope
