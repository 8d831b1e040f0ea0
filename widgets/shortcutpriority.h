#pragma once

#include <QKeySequence>
#include <QList>

class QWidget;

namespace headscope {

/// Lets these shortcuts of the window work while one of its text fields has the focus, which would take them to edit.
void preferShortcuts(QWidget* window, const QList<QKeySequence>& keys);

} // namespace headscope
