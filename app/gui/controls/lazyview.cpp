#include "app/gui/controls/lazyview.h"

#include "engine/study/command.h"

#include <QEvent>

namespace headscope {

LazyView::LazyView(Desk& desk, QWidget* parent) : QWidget(parent), m_desk(desk) {
    m_gathering.setSingleShot(true);
    m_gathering.setInterval(100);
    connect(&m_gathering, &QTimer::timeout, this, &LazyView::refreshIfVisible);
}

void LazyView::refreshIfVisible() {
    if (isVisible() && m_desk.document.workspace())
        refresh();
}

void LazyView::follow(const AnalysisKind& kind) {
    connect(&m_desk.runner, &Runner::changed, this, [this, &kind](const AnalysisKind* changed) {
        if (changed == &kind || (changed->needs.trials && kind.needs.trials))
            refreshIfVisible();
    });
    connect(&m_desk.document, &Document::resultChanged, this, [this, &kind](const AnalysisKind* changed) {
        if (changed == &kind)
            refreshSoon();
    });
}

void LazyView::refreshSoon() {
    if (isVisible() && !m_gathering.isActive())
        m_gathering.start();
}

void LazyView::changeEvent(QEvent* event) {
    // Items and images hold the colours that they were made with.
    if (event->type() == QEvent::PaletteChange)
        refreshSoon();
}

QString LazyView::commandFor(const Analysis& analysis) const {
    return QString::fromStdString(commandOf(analysis, study()));
}

} // namespace headscope
