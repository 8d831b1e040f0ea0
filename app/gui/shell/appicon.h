#pragma once

#include <QPixmap>

namespace headscope {

QPixmap appIcon(int size, double devicePixelRatio = 1);

} // namespace headscope
