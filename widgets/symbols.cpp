#include "widgets/symbols.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QSvgRenderer>

namespace headscope {
namespace {

class SymbolEngine : public QIconEngine {
public:
    explicit SymbolEngine(QString name) : m_name(std::move(name)) {}

    QIconEngine* clone() const override { return new SymbolEngine(m_name); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        painter->drawPixmap(rect, pixmap(rect.size() * painter->device()->devicePixelRatioF(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        static QSvgRenderer symbols(QString(":/icons/symbols.svg"));
        QPixmap pixmap(size);
        pixmap.fill(Qt::transparent);
        QPainter painter(&pixmap);
        painter.scale(size.width() / symbols.viewBoxF().width(), size.height() / symbols.viewBoxF().height());
        symbols.render(&painter, m_name, symbols.boundsOnElement(m_name));
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(symbols.viewBoxF(),
                         QApplication::palette().color(mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active,
                                                       state == QIcon::On ? QPalette::Link : QPalette::ButtonText));
        return pixmap;
    }

private:
    QString m_name;
};

} // namespace

QIcon symbol(const QString& name) {
    return QIcon(new SymbolEngine(name));
}

} // namespace headscope
