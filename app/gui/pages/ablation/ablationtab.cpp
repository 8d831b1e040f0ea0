#include "app/gui/pages/ablation/ablationtab.h"

#include "app/gui/pages/ablation/survivorview.h"
#include "app/gui/pages/ablation/sweepview.h"

#include <QBoxLayout>
#include <QStackedLayout>

namespace headscope {

AblationTab::AblationTab(Workbench& workbench, TrialStore& store, QWidget* parent)
    : QWidget(parent), m_controls(new TrialControls(workbench, store)) {
    setObjectName("ablationTab");
    auto* views = new QStackedLayout;
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 2);
    layout->setSpacing(4);
    layout->addWidget(m_controls);
    layout->addLayout(views, 1);
    // Before the views' own connections, so that neither is asked to show the other's experiment.
    connect(m_controls, &TrialControls::changed, this,
            [this, views] { views->setCurrentIndex(m_controls->experiment() == Experiment::HeadOff ? 0 : 1); });
    views->addWidget(new SweepView(workbench, store, *m_controls));
    views->addWidget(new SurvivorView(workbench, store, *m_controls));
}

void AblationTab::forEachExperiment(const std::function<void()>& visit) {
    const auto shown = m_controls->experiment();
    for (const auto experiment : {Experiment::HeadOff, Experiment::SoleSurvivor}) {
        m_controls->setExperiment(experiment);
        visit();
    }
    m_controls->setExperiment(shown);
}

} // namespace headscope
