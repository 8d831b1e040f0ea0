#pragma once

#include <QStringList>
#include <functional>

class QWidget;

namespace headscope {

/// Hands local files that are dropped on the widget, or on a text field now in it, to `receive`.
/// A later call for a part of the widget takes precedence there.
void acceptFileDrops(QWidget* widget, std::function<void(const QStringList&)> receive);

/// What dropped files seem to be, by their names. Any part may be empty.
struct DroppedFiles {
    QString model;
    QString data;
    QStringList references;
};

DroppedFiles sortDroppedFiles(const QStringList& paths);

} // namespace headscope
