#include "app/gui/shell/prunemenu.h"

#include "app/gui/pages/prune/pruningtab.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/pruning.h"
#include "app/gui/state/secondset.h"

namespace headscope {

PruneMenu::PruneMenu(Workbench& workbench, WorkspacePage& page, QWidget* parent)
    : QMenu(tr("&Prune"), parent), m_workbench(workbench), m_page(page), m_tab(page.findChild<PruningTab*>()) {
    connect(this, &QMenu::aboutToShow, this, [this] {
        clear();
        addRunActions();
        addSeparator();
        addWeightActions();
        addSeparator();
        m_workbench.pruning().locks.addActions(*this, m_workbench.currentHead());
    });
    menuAction()->setEnabled(false);
    connect(&workbench, &Workbench::opened, this, [this] {
        // Its entries are about what was open when they were listed.
        close();
        menuAction()->setEnabled(true);
    });
}

void PruneMenu::addTabAction(const QString& text, bool isEnabled, std::function<void()> act) {
    addAction(text, this, [this, act = std::move(act)] {
        m_workbench.raiseTab(m_tab);
        act();
    })->setEnabled(isEnabled);
}

void PruneMenu::addRunActions() {
    auto* curves = &m_workbench.pruning().curves;
    auto* latencies = &m_workbench.pruning().latencies;
    addTabAction(tr("&Methods and budget"), true, [] {});
    addTabAction(tr("Open &calibration file…"), m_workbench.hasData(),
                 [this] { m_workbench.secondSet().askForFile(); });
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
    addTabAction(tr("Clear the cur&ves"), curves->size() > 0, [curves] { curves->clear(); });
}

void PruneMenu::addWeightActions() {
    auto* refitter = &m_workbench.pruning().refitter;
    addAction(tr("&Refit for this mask"), this, [this, refitter] {
        // The card, which tells how it goes, is in the upper half.
        m_page.expandAction()->setChecked(false);
        refitter->refit();
    })->setEnabled(refitter->canRefit());
    addAction(tr("Return to the &original weights"), this, [this] {
        m_workbench.pushMask(m_workbench.mask().withOriginalWeights(), tr("Return to the original weights"));
    })->setEnabled(m_workbench.mask().weights().has_value());
}

} // namespace headscope
