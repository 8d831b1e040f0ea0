#pragma once

#include "engine/core/csv.h"

#include <QSize>
#include <QString>
#include <QStringList>
#include <functional>
#include <optional>
#include <vector>

class QCustomPlot;
class QPainter;
class QPalette;
class QWidget;

namespace headscope {

/// Both are included.
struct RowRange {
    int first = 0;
    int last = 0;

    int count() const { return last - first + 1; }
};

/// A plot as it goes into a file. It is made when it is saved, and holds only while its widget stays as it is.
struct Figure {
    /// The suggested file name, without a suffix.
    QString name;
    /// Plain text above the drawing; empty lines take no room.
    QString title;
    /// Which model, data and mask it shows, and what its marks mean.
    QString caption;
    /// Why it is not final or not current, as in "Partial: 12 of 96 heads". In CSV this is a last column.
    QString caveat;
    /// Of the drawing, in the screen's logical pixels.
    QSize size{560, 380};
    /// Has paperPalette() while it is drawn, so a widget that restyles on QEvent::PaletteChange needs nothing more.
    QWidget* widget = nullptr;
    /// The drawing: a plot, or else a function that paints from (0, 0). SVG ignores the painter's clipping.
    QCustomPlot* plot = nullptr;
    std::function<void(QPainter&, QSizeF)> paint;
    std::function<CsvTable()> numbers;
    /// Whether some labels found no room when it was last drawn.
    std::function<bool()> leftOutLabels;
    /// What computes it on the command line. May be empty.
    QString command;
    /// The names of the rows to which it can be cropped, and those that it has unless others are chosen.
    QStringList rows;
    RowRange usedRows;
    /// Returns what undoes it.
    std::function<std::function<void()>(RowRange)> crop;
    /// In place of a drawing: several, each under its title.
    std::vector<Figure> panels;

    bool hasDrawing() const { return plot || paint || !panels.empty(); }
};

enum class PaperScheme { Colour, Blues, Greys };

/// How a figure is set on paper.
struct FigureStyle {
    /// Empty: as the figure asks.
    QSizeF inches;
    /// Of the axes' labels. Zero: as on the screen.
    double points = 0;
    QString fontFamily;
    PaperScheme scheme = PaperScheme::Colour;
    /// Whether the title and the caption are drawn. A caveat always is.
    bool hasWords = true;
    std::optional<RowRange> rows;
};

/// Black on white.
QPalette paperPalette();
/// True of Figure::widget while it is drawn for a file, where hover and focus marks do not belong.
bool isOnPaper(const QWidget* widget);

/// Tells the widget that it is drawn so, or without a size that it no longer is.
void setOnPaper(QWidget* widget, std::optional<QSize> size, PaperScheme scheme = PaperScheme::Colour);
/// Off paper these are Colour and nothing.
PaperScheme paperSchemeOf(const QWidget* widget);
std::optional<QSize> paperSizeOf(const QWidget* widget);

/// The title, the caption and the caveat as one paragraph.
QString captionOf(const Figure& figure);

/// The drawing of one with the name and the lines of text of the other.
Figure withWords(Figure drawing, const Figure& words);

} // namespace headscope
