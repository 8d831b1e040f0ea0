#include "app/gui/shell/shrinkmenu.h"

#include "app/gui/controls/heatmaplink.h"
#include "app/gui/pages/shrink/shrinkpage.h"
#include "app/gui/shell/workspacepage.h"

namespace headscope {

ShrinkMenu::ShrinkMenu(Desk& desk, WorkspacePage& page, QWidget* parent)
    : QMenu(tr("&Shrink"), parent), m_desk(desk), m_page(page), m_shrink(page.shrink()) {
    connect(this, &QMenu::aboutToShow, this, [this] {
        clear();
        addRunActions();
        addSeparator();
        addWeightActions();
        addSeparator();
        addLockActions(*this, m_desk.focus.currentHead(), m_desk);
    });
    menuAction()->setEnabled(false);
    connect(&desk.document, &Document::opened, this, [this] {
        // Its entries are about what was open when they were listed.
        close();
        menuAction()->setEnabled(true);
    });
}

void ShrinkMenu::addPageAction(const QString& text, bool isEnabled, std::function<void()> act) {
    addAction(text, this, [this, act = std::move(act)] {
        m_desk.focus.showPage(m_shrink);
        act();
    })->setEnabled(isEnabled);
}

void ShrinkMenu::addRunActions() {
    auto* curves = &m_desk.curves;
    auto* latencies = &m_desk.latencies;
    addPageAction(tr("&Make the model faster, or prune heads…"), true, [] {});
    addPageAction(tr("Add &calibration data…"), m_desk.document.hasData(), [this] { m_desk.opener.setWanted(); });
    if (curves->running())
        addPageAction(tr("&Stop shrinking"), true, [curves] { curves->stop(); });
    else
        addPageAction(tr("&Start shrinking"), m_shrink->canRun(), [this] { m_shrink->run(); });
    addPageAction(tr("&Use the marked point"), curves->current().has_value(), [curves] {
        if (const auto place = curves->current())
            curves->apply(*place);
    });
    addPageAction(tr("Measure &latency"), !curves->shown().empty() && !latencies->isMeasuring(),
                  [latencies] { latencies->measure(); });
    addPageAction(tr("Clear the cur&ves"), !curves->all().empty(), [curves] { curves->clear(); });
}

void ShrinkMenu::addWeightActions() {
    auto* refitter = &m_desk.refitter;
    addAction(tr("&Refit for this mask"), this, [this, refitter] {
        m_page.showMaskPanel();
        refitter->refit();
    })->setEnabled(refitter->canRefit());
    addAction(tr("Return to the &original weights"), this, [this] {
        m_desk.document.pushMask(m_desk.document.mask().withOriginalWeights(), tr("Return to the original weights"));
    })->setEnabled(m_desk.document.mask().weights().has_value());
}

} // namespace headscope
