#include "widgets/plots/replot.h"

#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr auto waiterName = "replotOnShow";

class ReplotOnShow : public QObject {
public:
    explicit ReplotOnShow(QCustomPlot* plot) : QObject(plot) {
        setObjectName(waiterName);
        plot->installEventFilter(this);
    }

private:
    bool eventFilter(QObject* plot, QEvent* event) override {
        if (event->type() == QEvent::Show)
            static_cast<QCustomPlot*>(plot)->replot();
        return false;
    }
};

} // namespace

void replotWhenSeen(QCustomPlot* plot) {
    // Otherwise each plot would repaint the window on its own.
    plot->setPlottingHint(QCP::phImmediateRefresh, false);
    if (plot->isVisible())
        plot->replot(QCustomPlot::rpQueuedReplot);
    else if (!plot->findChild<QObject*>(waiterName, Qt::FindDirectChildrenOnly))
        new ReplotOnShow(plot);
}

} // namespace headscope
