#include "app/gui/shell/appicon.h"

#include <QPainter>
#include <QSvgRenderer>

namespace headscope {

// Drawn here because QIcon's SVG plug-in is a separate package on some systems.
QPixmap appIcon(int size, double devicePixelRatio) {
    QPixmap pixmap(QSize(size, size) * devicePixelRatio);
    pixmap.setDevicePixelRatio(devicePixelRatio);
    pixmap.fill(Qt::transparent);
    QPainter painter(&pixmap);
    QSvgRenderer(QString(":/icons/headscope.svg")).render(&painter, QRect(0, 0, size, size));
    return pixmap;
}

} // namespace headscope
