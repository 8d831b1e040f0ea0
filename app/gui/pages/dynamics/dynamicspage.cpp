#include "app/gui/pages/dynamics/dynamicspage.h"

#include "app/gui/controls/fieldform.h"
#include "app/gui/controls/kindbox.h"
#include "app/gui/controls/pruningtext.h"
#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/dynamics/dynamicsfigures.h"
#include "app/gui/state/calibration.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/runbox.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>

namespace headscope {

DynamicsPage::DynamicsPage(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_form(new FieldForm(DynamicsAnalysis())),
      m_kinds(kindBox(desk, "dynamicsKinds", tr("The kinds of attention to remove heads from"))),
      m_heatmap(new HeatmapView(Qt::RightEdge)), m_slider(new QSlider(Qt::Horizontal)), m_checkpoint(plainLabel()),
      m_plot(new CurvePlot), m_box(new RunBox(tr("Trace"))) {
    setObjectName("dynamicsPage");
    createFigures();
    m_slider->setObjectName("checkpointSlider");
    m_slider->setAccessibleName(tr("Checkpoint"));
    m_slider->setRange(0, 0);
    m_slider->setPageStep(1);
    m_checkpoint->setObjectName("checkpoint");
    m_checkpoint->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto* body = new QGridLayout;
    body->addWidget(m_heatmap, 0, 0);
    body->addWidget(m_plot, 0, 1);

    body->addWidget(m_slider, 1, 0);
    body->addWidget(m_checkpoint, 1, 1);
    body->setColumnStretch(0, 1);
    body->setColumnStretch(1, 2);
    body->setRowStretch(0, 1);
    auto* controls = m_form->layout();
    controls->addWidget(m_kinds);
    controls->addWidget(calibrationBox(desk.document, "dynamicsData",
                                       tr("The data that ranks the heads. The curves are measured on other examples."),
                                       tr("Rank on %1")));
    m_box->arrange(this, m_form, body);

    connect(m_box, &RunBox::startRequested, this, [this, &desk] { desk.runner.ask(question()); });
    connect(m_box, &RunBox::stopRequested, this, [&desk] { desk.runner.stopAll(DynamicsAnalysis::description); });
    connect(m_slider, &QSlider::valueChanged, this, &DynamicsPage::refreshIfVisible);
    connect(m_form, &FieldForm::changed, this, &DynamicsPage::refreshIfVisible);
    connect(m_kinds, &QComboBox::activated, this, &DynamicsPage::refreshIfVisible);
    connect(&desk.document, &Document::pruningDataChanged, this, &DynamicsPage::refreshIfVisible);
    connect(&desk.document, &Document::opened, this, &DynamicsPage::followModel);
    follow(DynamicsAnalysis::description);
}

void DynamicsPage::createFigures() {
    m_heatmap->setObjectName("dynamicsHeatmap");
    m_heatmap->setAccessibleName(tr("Importance at this checkpoint"));
    m_plot->setObjectName("dynamicsPlot");
    m_plot->setAccessibleName(tr("Pruning curves through training"));
    m_box->saver()->addFigure(m_plot->accessibleName(), [this] {
        auto figure = labelled(m_plot->figure(), "dynamics", m_plot->accessibleName());
        if (result())
            figure.numbers = [shown = *result()] { return shown.table(); };
        return figure;
    });
    m_box->saver()->addFigure(m_heatmap->accessibleName(), [this] {
        return labelled(m_heatmap->figure(), "importance", tr("Importance at %1").arg(m_checkpoint->text()));
    });
    for (const auto signal : {&CurvePlot::pointVisited, &CurvePlot::pointPicked})
        connect(m_plot, signal, this, [this](int curve, int point) {
            m_point = point;
            m_slider->setValue(curve);
            refresh();
        });
}

void DynamicsPage::followModel() {
    m_point = 0;
    // The model that is open is often one of the run's.
    std::error_code unreadable;
    const auto folder = std::filesystem::canonical(desk().document.info()->folder, unreadable);
    if (result())
        m_form->showOptionsOf(*result());
    else if (folder.filename().string().starts_with("checkpoint-"))
        m_form->setText("--run", fromPath(folder.parent_path()));
}

DynamicsAnalysis DynamicsPage::question() const {
    const auto plan = pruningPlanOf(study());
    DynamicsAnalysis dynamics;
    auto& request = dynamics.request;
    request.open = infoOf(plan.calibration).request;
    request.open.cacheBytes.reset();
    if (const auto& second = plan.request.evaluation)
        request.evaluation = dataRequestOf(second);
    request.pruning.kinds = chosenKinds(m_kinds);
    request.pruning.calibrationExamples = plan.request.calibrationExamples;
    request.pruning.metrics = plan.request.metrics;
    request.pruning.decoding = plan.request.decoding;
    m_form->fill(dynamics);
    return dynamics;
}

void DynamicsPage::refresh() {
    showCheckpoint();
    const auto* shown = result();
    const auto asked = question();
    RunBox::State state{.isRunning = !desk().runner.queueOf(DynamicsAnalysis::description).empty(),
                        .canRun = desk().document.hasData() && !asked.request.run.empty(),
                        .summary = tr("Repeats Michel et al.'s pruning curve at each checkpoint of a run, Headscope's "
                                      "or a Transformers Trainer's, on the open data. Name the run's folder first.")};
    auto content = shown ? dynamicsContent(shown->curves, m_slider->value(), m_point) : CurvePlot::Content();
    content.placeholder = tr("No checkpoint scores above zero");
    m_plot->setContent(std::move(content));

    if (shown) {
        state.done = state.isRunning ? shown->extent().done : 0;
        state.total = shown->extent().total;
        state.caveat = toQString(shown->partialCaveat());
        state.summary = toQString(shown->summary());
    }
    if (!desk().document.hasData())
        state.caveat += ' ' + noTestSet();
    else if (shown && !shown->answers(asked))
        state.caveat += ' ' + tr("These curves are of other settings than those above.");
    state.caveat = state.caveat.trimmed();
    state.hasResults = shown != nullptr;
    m_box->setState(state);
}

void DynamicsPage::showCheckpoint() {
    const auto* shown = result();
    const QSignalBlocker quiet(m_slider);
    const bool isAtTheEnd = m_slider->value() == m_slider->maximum();
    m_slider->setMaximum(shown ? static_cast<int>(shown->curves.size()) - 1 : 0);
    m_slider->setValue(isAtTheEnd ? m_slider->maximum() : m_slider->value());
    m_slider->setEnabled(m_slider->maximum() > 0);
    const auto& layout = shown ? shown->curves.front().layout : desk().document.info()->layout;
    if (std::exchange(m_heads, layout.heads()) != layout.heads())
        m_heatmap->setHeadLayout(layout);
    if (!shown) {
        m_heatmap->setScores({}, {});
        m_heatmap->setHeadMask({});
        m_checkpoint->clear();
        return;
    }
    const auto& curve = shown->curves.at(m_slider->value());
    const auto& point = curve.points.at(std::min<std::size_t>(m_point, curve.points.size() - 1));
    // A layer's scores have the norm 1, so one scale serves all checkpoints.
    m_heatmap->setScores(curve.importance, tr("importance"), ColourMap::Sequential, 1);
    m_heatmap->setHeadMask(point.mask);
    m_checkpoint->setText(describe(curve, point));
}

Figure DynamicsPage::labelled(Figure figure, const QString& name, const QString& title) const {
    const auto* shown = result();
    if (!shown)
        return {};
    const auto& kinds = shown->request.pruning.kinds;
    figure.name = name;
    figure.title = title;
    figure.caption = tr("%1 · %2 heads, ranked once for each checkpoint by Michel et al.'s importance. %3")
                         .arg(shortModelName(shown->request.run.string()),
                              kinds.empty() ? tr("all") : toQString(kindsTitle(kinds)), toQString(shown->summary()));
    figure.caveat = toQString(shown->partialCaveat());
    figure.command = commandFor(*shown);
    return figure;
}

} // namespace headscope
