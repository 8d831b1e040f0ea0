#include "app/gui/pages/dynamics/dynamicstab.h"

#include "app/gui/controls/calibrationbox.h"
#include "app/gui/controls/kindbox.h"
#include "app/gui/controls/pathfield.h"
#include "app/gui/pages/dynamics/dynamicsfigures.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/pruning.h"
#include "app/gui/state/pruningtext.h"
#include "app/gui/state/resultcommands.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "widgets/figuresaver.h"
#include "widgets/heatmapview.h"
#include "widgets/runbox.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QSpinBox>
#include <QToolTip>

namespace headscope {
namespace {

bool asksTheSame(const DynamicsRequest& first, const DynamicsRequest& second) {
    const auto fieldsOf = [](const DynamicsRequest& request) {
        return std::tie(request.run, request.stride, request.open.data, request.open.prefix, request.open.seed,
                        request.open.maxLength, request.open.modelOptions, request.evaluation.data,
                        request.evaluation.prefix, request.pruning.kinds, request.pruning.metrics,
                        request.pruning.decoding, request.pruning.calibrationExamples);
    };
    return fieldsOf(first) == fieldsOf(second);
}

} // namespace

DynamicsTab::DynamicsTab(Workbench& workbench, QWidget* parent)
    : LazyView(workbench, parent), m_channel(workbench.addChannel()),
      m_folder(
          new PathField("runFolder", QFileDialog::Directory, tr("A training run's folder of checkpoint-N folders"))),
      m_kinds(kindBox(workbench, "dynamicsKinds", tr("The kinds of attention to remove heads from"))),
      m_stride(new QSpinBox), m_heatmap(new HeatmapView(Qt::RightEdge)), m_slider(new QSlider(Qt::Horizontal)),
      m_checkpoint(plainLabel()), m_plot(new CurvePlot), m_box(new RunBox(tr("Trace"))) {
    setObjectName("dynamicsTab");
    createFigures();
    m_slider->setObjectName("checkpointSlider");
    m_slider->setAccessibleName(tr("Checkpoint"));
    m_slider->setRange(0, 0);
    m_slider->setPageStep(1);
    m_checkpoint->setObjectName("checkpoint");
    m_checkpoint->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto* body = new QGridLayout;
    body->setHorizontalSpacing(10);
    body->setVerticalSpacing(0);
    body->addWidget(m_heatmap, 0, 0);
    body->addWidget(m_plot, 0, 1);
    body->addWidget(m_box, 0, 2);
    body->addWidget(m_slider, 1, 0);
    body->addWidget(m_checkpoint, 1, 1, 1, 2);
    body->setColumnStretch(0, 1);
    body->setColumnStretch(1, 2);
    body->setRowStretch(0, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 2);
    layout->setSpacing(4);
    layout->addLayout(createControls());
    layout->addLayout(body, 1);

    connect(m_box, &RunBox::startRequested, this, &DynamicsTab::run);
    connect(m_box, &RunBox::stopRequested, &m_channel, &RequestChannel::cancel);
    connect(m_slider, &QSlider::valueChanged, this, &DynamicsTab::refreshIfVisible);
    connect(&m_channel, &RequestChannel::runningChanged, this, &DynamicsTab::refreshIfVisible);
    connect(&workbench.pruning().calibration, &CalibrationChoice::changed, this, &DynamicsTab::refreshIfVisible);
    connect(&workbench, &Workbench::opened, this, &DynamicsTab::followModel);
    connect(&workbench, &Workbench::restored, this, &DynamicsTab::restore);
    connect(&workbench, &Workbench::begun, this, [this] { restore({}); });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (!m_curves.empty())
            study.results.dynamics = {m_request, m_curves};
    });
}

void DynamicsTab::restore(const Study& study) {
    m_curves.clear();
    m_point = 0;
    m_slider->setMaximum(0);
    followModel();
    if (const auto& saved = study.results.dynamics) {
        m_request = saved->request;
        m_folder->edit()->setText(fromPath(m_request.run));
        m_stride->setValue(m_request.stride);
        for (const auto& curve : saved->curves)
            take(curve);
    }
    refreshIfVisible();
}

QLayout* DynamicsTab::createControls() {
    m_stride->setObjectName("dynamicsStride");
    m_stride->setAccessibleName(tr("Checkpoints to take"));
    m_stride->setToolTip(tr("Counted back from the last"));
    m_stride->setRange(1, 1000);
    m_stride->setPrefix(tr("One checkpoint in "));
    m_stride->setSpecialValueText(tr("Every checkpoint"));
    auto* row = new QHBoxLayout;
    row->addWidget(m_folder, 1);
    row->addWidget(m_stride);
    row->addWidget(m_kinds);
    row->addWidget(calibrationBox(workbench(), "dynamicsData",
                                  tr("The data that ranks the heads. The curves are measured on other examples."),
                                  tr("Rank on %1")));
    connect(m_folder->edit(), &QLineEdit::textChanged, this, &DynamicsTab::refreshIfVisible);
    connect(m_stride, &QSpinBox::valueChanged, this, &DynamicsTab::refreshIfVisible);
    connect(m_kinds, &QComboBox::activated, this, &DynamicsTab::refreshIfVisible);
    return row;
}

void DynamicsTab::createFigures() {
    m_heatmap->setObjectName("dynamicsHeatmap");
    m_heatmap->setAccessibleName(tr("Importance at this checkpoint"));
    m_plot->setObjectName("dynamicsPlot");
    m_plot->setAccessibleName(tr("Pruning curves through training"));
    m_box->saver()->addFigure(m_plot->accessibleName(), [this] {
        auto figure = labelled(m_plot->figure(), "dynamics", m_plot->accessibleName());
        figure.numbers = [this] { return dynamicsNumbers(m_curves); };
        return m_curves.empty() ? Figure() : figure;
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
    connect(m_heatmap, &HeatmapView::toolTipRequested, this, [this](HeadId head, const QPoint& position) {
        const auto score = m_heatmap->scores().at(head);
        QToolTip::showText(position,
                           plainToolTip(toQString(head.name()) + ": " + (score ? formatNumber(*score, 3) : "n/a")),
                           m_heatmap);
    });
}

void DynamicsTab::followModel() {
    if (m_curves.empty())
        m_heatmap->setHeadLayout(workbench().info()->layout);
    // The model that is open is often one of the run's.
    std::error_code unreadable;
    const auto folder = std::filesystem::canonical(workbench().info()->folder, unreadable);
    if (folder.filename().string().starts_with("checkpoint-"))
        m_folder->edit()->setText(fromPath(folder.parent_path()));
}

DynamicsRequest DynamicsTab::request() const {
    const auto plan = workbench().pruning().calibration.plan();
    DynamicsRequest request{toPath(m_folder->text()), infoOf(plan.calibration).request};
    request.open.cacheBytes.reset();
    if (const auto& second = plan.request.evaluation)
        request.evaluation = dataRequestOf(second);
    request.pruning.kinds = chosenKinds(m_kinds);
    request.pruning.calibrationExamples = plan.request.calibrationExamples;
    request.pruning.metrics = plan.request.metrics;
    request.pruning.decoding = plan.request.decoding;
    request.stride = m_stride->value();
    return request;
}

void DynamicsTab::run() {
    m_request = request();
    m_curves.clear();
    m_point = 0;
    m_slider->setMaximum(0);
    m_channel.start<CheckpointCurve>(
        "Tracing the run",
        [&](auto listener) { return workbench().session().traceDynamics(m_request, std::move(listener)); },
        [this](CheckpointCurve curve) { take(std::move(curve)); });
}

void DynamicsTab::take(CheckpointCurve curve) {
    if (m_curves.empty())
        m_heatmap->setHeadLayout(curve.layout);
    m_curves.push_back(std::move(curve));
    const bool follows = m_slider->value() == m_slider->maximum();
    m_slider->setMaximum(static_cast<int>(m_curves.size()) - 1);
    if (follows)
        m_slider->setValue(m_slider->maximum());
    refreshIfVisible();
}

void DynamicsTab::refresh() {
    auto content = dynamicsContent(m_curves, m_slider->value(), m_point);
    content.placeholder = !m_curves.empty()       ? tr("No checkpoint scores above zero")
                          : m_channel.isRunning() ? tr("No curve yet")
                                                  : tr("Name a run's folder, and press Trace");
    m_plot->setContent(std::move(content));
    showCheckpoint();
    RunBox::State state{.isRunning = m_channel.isRunning(),
                        .canRun = workbench().hasData() && !m_folder->text().isEmpty()};
    if (state.isRunning && !m_curves.empty()) {
        state.done = std::ssize(m_curves);
        state.total = m_curves.front().checkpoints;
    }
    QStringList caveats{caveat()};
    if (!workbench().hasData())
        caveats << tr("No data to measure on. Add some with File > Open.");
    else if (!m_curves.empty() && !asksTheSame(m_request, request()))
        caveats << tr("These curves are of other settings than those above.");
    state.caveat = caveats.join(' ').trimmed();
    state.summary = m_curves.empty()
                        ? tr("Repeats Michel et al.'s pruning curve at each checkpoint of a run, Headscope's "
                             "or a Transformers Trainer's, on the open data.")
                        : toQString(m_curves.front().split);
    m_box->setState(state);
    m_box->saver()->setEnabled(!m_curves.empty());
}

void DynamicsTab::showCheckpoint() {
    m_slider->setEnabled(m_curves.size() > 1);
    if (m_curves.empty()) {
        m_heatmap->setScores({}, {});
        m_heatmap->setHeadMask({});
        m_checkpoint->clear();
        return;
    }
    const auto& curve = m_curves.at(m_slider->value());
    const auto& point = curve.points.at(std::min<std::size_t>(m_point, curve.points.size() - 1));
    // A layer's scores have the norm 1, so one scale serves all checkpoints.
    m_heatmap->setScores(curve.importance, tr("importance"), ColourMap::Sequential, 1);
    m_heatmap->setHeadMask(point.mask);
    m_checkpoint->setText(describe(curve, point));
}

QString DynamicsTab::caveat() const {
    if (m_curves.empty() || std::ssize(m_curves) == m_curves.front().checkpoints)
        return {};
    return tr("Partial: %1 of %2 checkpoints.").arg(m_curves.size()).arg(m_curves.front().checkpoints);
}

Figure DynamicsTab::labelled(Figure figure, const QString& name, const QString& title) const {
    if (m_curves.empty())
        return {};
    const auto& kinds = m_request.pruning.kinds;
    figure.name = name;
    figure.title = title;
    figure.caption = tr("%1 · %2 heads, ranked once for each checkpoint by Michel et al.'s importance. %3")
                         .arg(shortModelName(m_request.run.string()), kinds.empty() ? tr("all") : kindsTitle(kinds),
                              toQString(m_curves.front().split));
    figure.caveat = caveat();
    figure.command = dynamicsCommand(m_request);
    return figure;
}

} // namespace headscope
