#pragma once

#include <QIcon>

namespace headscope {

/// The path of that id in symbols.svg, sharp at any size and in the theme's colours. Checked, it has the accent's.
QIcon symbol(const QString& name);

} // namespace headscope
