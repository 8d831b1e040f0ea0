#pragma once

#include <QStringList>

class QWidget;

namespace headscope {

/// Names the files that this widget reads, which no save from its window may replace.
void setInputFiles(QWidget* widget, const QStringList& paths);
/// Throws InputError if any widget of that window reads the file.
void requireNoInput(const QWidget* widget, const QString& path);

} // namespace headscope
