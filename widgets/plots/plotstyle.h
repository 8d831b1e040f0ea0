#pragma once

class QColor;
class QCPAxis;
class QPalette;

namespace headscope {

/// On paper, labels are as dark as numbers.
void styleAxis(QCPAxis* axis, const QPalette& palette);

/// Black or white, whichever can be read on it.
QColor inkOn(const QColor& colour);

/// Of the marks around the current head and around selected ones, in every plot.
QColor currentHeadColour();
QColor selectionColour();

} // namespace headscope
