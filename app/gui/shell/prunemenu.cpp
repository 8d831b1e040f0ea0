#include "app/gui/shell/prunemenu.h"

#include "app/gui/controls/heatmaplink.h"
#include "app/gui/pages/prune/pruningtab.h"
#include "app/gui/shell/workspacepage.h"

namespace headscope {

PruneMenu::PruneMenu(Desk& desk, WorkspacePage& page, QWidget* parent)
    : QMenu(tr("&Prune"), parent), m_desk(desk), m_page(page), m_tab(page.findChild<PruningTab*>()) {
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

void PruneMenu::addTabAction(const QString& text, bool isEnabled, std::function<void()> act) {
    addAction(text, this, [this, act = std::move(act)] {
        m_desk.focus.raiseTab(m_tab);
        act();
    })->setEnabled(isEnabled);
}

void PruneMenu::addRunActions() {
    auto* curves = &m_desk.curves;
    auto* latencies = &m_desk.latencies;
    addTabAction(tr("&Methods and budget"), true, [] {});
    addTabAction(tr("Open &calibration file…"), m_desk.document.hasData(),
                 [this] { m_desk.opener.secondFileWanted(); });
    if (curves->running())
        addTabAction(tr("&Stop pruning"), true, [curves] { curves->stop(); });
    else
        addTabAction(tr("&Start pruning"), m_tab->canRun(), [this] { m_tab->run(); });
    addTabAction(tr("&Apply the ringed point"), curves->current().has_value(), [curves] {
        if (const auto place = curves->current())
            curves->apply(*place);
    });
    addTabAction(tr("Measure &latency"), !curves->shown().empty() && !latencies->isMeasuring(),
                 [latencies] { latencies->measure(); });
    addTabAction(tr("Clear the cur&ves"), !curves->all().empty(), [curves] { curves->clear(); });
}

void PruneMenu::addWeightActions() {
    auto* refitter = &m_desk.refitter;
    addAction(tr("&Refit for this mask"), this, [this, refitter] {
        // The card, which tells how it goes, is in the upper half.
        m_page.expandAction()->setChecked(false);
        refitter->refit();
    })->setEnabled(refitter->canRefit());
    addAction(tr("Return to the &original weights"), this, [this] {
        m_desk.document.pushMask(m_desk.document.mask().withOriginalWeights(), tr("Return to the original weights"));
    })->setEnabled(m_desk.document.mask().weights().has_value());
}

} // namespace headscope
