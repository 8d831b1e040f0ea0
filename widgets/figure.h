#pragma once

#include "engine/core/csv.h"

#include <QSize>
#include <QString>
#include <functional>

class QCustomPlot;
class QPainter;
class QPalette;
class QWidget;

namespace headscope {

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
    /// What computes it on the command line. May be empty.
    QString command;
};

/// Black on white.
QPalette paperPalette();
/// True of Figure::widget while it is drawn for a file, where hover and focus marks do not belong.
bool isOnPaper(const QWidget* widget);

/// Writes PNG (300 dpi), SVG, PDF or CSV, as the path ends. Throws InputError, and then leaves an older file as it was.
void saveFigure(const Figure& figure, const QString& path);
/// The drawing of one with the name and the lines of text of the other.
Figure withWords(Figure drawing, const Figure& words);

} // namespace headscope
