#include "app/gui/pages/shrink/latencyview.h"

#include "app/gui/pages/shrink/curvefigures.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

namespace headscope {
namespace {

QSpinBox* countBox(const char* name, const QString& description, int most) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(description);
    box->setToolTip(description);
    box->setRange(1, most);
    box->setKeyboardTracking(false);
    return box;
}

} // namespace

LatencyView::LatencyView(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_measure(new QPushButton),
      m_batch(countBox("latencyBatch", tr("Examples in a batch"), 256)),
      m_length(countBox("latencyLength", tr("Tokens an example, and for a translator tokens to generate"), 4096)),
      m_status(plainLabel({}, Tone::Caution)), m_plot(new CurvePlot) {
    m_measure->setObjectName("measureLatency");
    m_measure->setToolTip(tr("Times each point's model with its heads cut out, once no pruning is running"));
    m_batch->setPrefix(tr("batch "));
    m_length->setSuffix(tr(" tokens"));
    m_status->setObjectName("latencyStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_plot->setObjectName("latencyPlot");
    m_plot->setAccessibleName(tr("Quality against measured latency"));

    auto* row = new QHBoxLayout;

    for (auto* part : std::initializer_list<QWidget*>{m_measure, m_batch, m_length, m_status})
        row->addWidget(part, part == m_status ? 1 : 0);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(row);
    layout->addWidget(m_plot, 1);
    layout->addStretch();

    auto* latencies = &desk.latencies;
    connect(m_measure, &QPushButton::clicked, this, [latencies] {
        latencies->isMeasuring() || latencies->isWaiting() ? latencies->stop() : latencies->measure();
    });
    for (const auto* box : {m_batch, m_length})
        connect(box, &QSpinBox::valueChanged, this, [this, latencies] {
            latencies->setWorkload({m_batch->value(), m_length->value()});
        });
    connect(latencies, &LatencyTimer::changed, this, &LatencyView::refreshIfVisible);
    connect(&desk.curves, &CurveBrowser::changed, this, &LatencyView::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, &LatencyView::refreshIfVisible);
}

void LatencyView::refresh() {
    const auto& latencies = desk().latencies;
    const QSignalBlocker quietBatch(m_batch), quietLength(m_length);
    for (const auto& [box, value] :
         {std::pair{m_batch, latencies.workload().batchSize}, {m_length, latencies.workload().length}})
        // Setting it anew would wipe what is being typed.
        if (box->value() != value)
            box->setValue(value);
    auto content = curveContent(desk(), CurveAxis::Latency);
    const bool hasPoints = std::ranges::any_of(content.curves, [](const auto& curve) { return !curve.points.empty(); });
    const bool isBusy = latencies.isMeasuring() || latencies.isWaiting();
    const auto untimed = std::ssize(latencies.untimed());
    m_measure->setText(isBusy ? tr("Stop") : hasPoints && untimed == 0 ? tr("Measure again") : tr("Measure latency"));
    m_measure->setEnabled(isBusy || !content.curves.empty());
    m_status->setText(latencies.isWaiting() ? tr("Waiting until the shrinking has ended")
                      : untimed > 0 && (hasPoints || isBusy)
                          ? tr("Points still to be timed: %1").arg(formatCount(untimed))
                          : QString());

    m_plot->setVisible(hasPoints);
    m_plot->setContent(std::move(content));
}

} // namespace headscope
