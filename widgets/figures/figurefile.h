#pragma once

#include "widgets/figures/figure.h"

#include <QImage>

namespace headscope {

/// The height in inches that suits the style's width, type and rows.
double fittingHeight(const Figure& figure, const FigureStyle& style);
/// Null where the figure has no drawing.
QImage imageOf(const Figure& figure, const FigureStyle& style, double dotsPerInch = 300);
/// Writes PNG (300 dpi), SVG, PDF or CSV, as the path ends. Throws InputError, and then leaves an older file as it was.
void saveFigure(const Figure& figure, const QString& path, const FigureStyle& style = {});

} // namespace headscope
