#pragma once

#include "widgets/figures/figure.h"
#include "widgets/look.h"

#include <QFont>
#include <QRect>

class QCPPainter;

namespace headscope {

/// Plots measure their text at the screen's resolution, so every format has to draw at it.
int screenDotsPerInch();

/// A figure's drawings under its lines of text. Smaller type is a larger page that is then scaled down.
class FigurePage {
public:
    /// It refers to both.
    FigurePage(const Figure& figure, const FigureStyle& style);

    /// In the screen's pixels.
    QSizeF size() const { return QSizeF(m_size) * m_scale; }
    /// The same for the height at which the drawings keep their proportions.
    double fittingHeight() const { return m_fittingHeight * m_scale; }
    void draw(QCPPainter& painter) const;

private:
    struct Text {
        QString words;
        QFont font;
        Tone tone;
        QRect box;
    };

    /// Returns the height that it takes.
    int addText(const QString& words, const QRect& place, double scale, QFont::Weight weight, Tone tone);
    void placeDrawings(int top);

    const Figure& m_figure;
    const FigureStyle& m_style;
    QFont m_font;
    double m_scale = 1;
    QSize m_size;
    int m_fittingHeight = 0;
    std::vector<Text> m_texts;
    std::vector<std::pair<const Figure*, QRect>> m_drawings;
};

} // namespace headscope
