#pragma once

#include <QStringList>

class QWidget;

namespace headscope {

/// Names the files that this widget reads, which no save from its window may replace.
void setInputFiles(QWidget* widget, const QStringList& paths);
/// Throws InputError if any widget of that window reads the file.
void requireNoInput(const QWidget* widget, const QString& path);

/// What holds for every figure in this widget's window, as that they are stale. Saved figures repeat it.
void setWindowCaveat(QWidget* widget, const QString& caveat);
QString windowCaveat(const QWidget* widget);

} // namespace headscope
