#pragma once

#include <QByteArray>
#include <QString>

namespace headscope {

/// A page of simple HTML with inline SVG, on A4. Safe on any thread.
QByteArray pdfOf(QString html);

} // namespace headscope
