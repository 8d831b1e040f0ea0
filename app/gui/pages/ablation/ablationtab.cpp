#include "app/gui/pages/ablation/ablationtab.h"

#include "app/gui/pages/ablation/survivorview.h"
#include "app/gui/pages/ablation/sweepview.h"
#include "widgets/layouts.h"

#include <QStackedLayout>

namespace headscope {

AblationTab::AblationTab(Desk& desk, QWidget* parent) : QWidget(parent) {
    auto* controls = new TrialControls(desk);
    setObjectName("ablationTab");
    auto* views = new QStackedLayout;
    auto* layout = pageIn(this);
    layout->addWidget(controls);
    layout->addLayout(views, 1);
    // Before the views' own connections, so that neither is asked to show the other's experiment.
    connect(controls, &TrialControls::changed, this,
            [controls, views] { views->setCurrentIndex(controls->experiment() == Experiment::HeadOff ? 0 : 1); });
    views->addWidget(new SweepView(desk, *controls));
    views->addWidget(new SurvivorView(desk, *controls));
}

} // namespace headscope
