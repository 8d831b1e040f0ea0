#include "app/gui/pages/random/randommaskstab.h"

#include "app/gui/state/opensets.h"
#include "app/gui/state/resultcommands.h"
#include "widgets/estimatetext.h"
#include "widgets/estimateview.h"
#include "widgets/figuresaver.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

namespace headscope {

RandomMasksTab::RandomMasksTab(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_channel(workbench.addChannel()),
      m_compare(new QAction(tr("Compare with &random masks"), this)), m_start(new QPushButton), m_count(new QSpinBox),
      m_sample(new QComboBox), m_status(plainLabel()), m_summary(asParagraph(plainLabel())),
      m_save(new FigureSaver([this] { return figure(); })), m_view(new EstimateView(tr("Heads off"))) {
    setObjectName("randomMasksTab");
    m_summary->setObjectName("randomSummary");
    m_view->setNamesAllRows(false);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addLayout(createControls());
    layout->addWidget(m_summary);
    layout->addWidget(m_view, 1);

    addAction(m_compare);
    connect(m_compare, &QAction::triggered, this, &RandomMasksTab::compare);
    connect(m_start, &QPushButton::clicked, this, [this] { m_channel.isRunning() ? m_channel.cancel() : compare(); });
    connect(&m_channel, &RequestChannel::runningChanged, this, &RandomMasksTab::refresh);
    for (const auto outdating : {&Workbench::maskChanged, &Workbench::metricChanged, &Workbench::decodingChanged})
        connect(&workbench, outdating, this, &RandomMasksTab::refresh);
    connect(&workbench, &Workbench::opened, this, [this] {
        m_request.reset();
        m_trials.clear();
        for (const auto& [set, request, trials] : m_workbench.stored().randomMasks) {
            if (set == m_workbench.workspace()) {
                m_request = request;
                m_trials = trials;
            }
        }
        showTrials();
    });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (!m_trials.empty())
            study.results.randomMasks.push_back({m_workbench.workspace(), *m_request, m_trials});
    });
}

QLayout* RandomMasksTab::createControls() {
    m_start->setObjectName("compareWithRandom");
    m_count->setObjectName("randomCount");
    m_count->setAccessibleName(tr("Masks"));
    m_count->setRange(1, 200);
    m_count->setValue(20);
    m_sample->setObjectName("randomSample");
    m_sample->setAccessibleName(tr("Sample"));
    for (const int size : {256, 1024})
        m_sample->addItem(tr("Up to %1").arg(formatCount(size)), size);
    m_sample->addItem(tr("All examples"), 0);
    m_sample->setCurrentIndex(1);
    m_status->setObjectName("randomStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    auto* row = new QHBoxLayout;
    row->addWidget(m_start);
    for (auto* field : std::initializer_list<QWidget*>{m_count, m_sample}) {
        row->addSpacing(8);
        row->addWidget(plainLabel(field->accessibleName(), Tone::Muted));
        row->addWidget(field);
    }
    row->addSpacing(8);
    row->addWidget(m_status, 1);
    row->addWidget(m_save);
    return row;
}

void RandomMasksTab::compare() {
    const auto& info = *m_workbench.info();
    auto masks = randomMasksLike(m_workbench.mask(), info.layout, m_count->value(), info.request.seed);
    // Beside masks that nobody refitted, refitted weights would pass for a good choice of heads.
    masks.insert(masks.begin(), m_workbench.mask().withOriginalWeights());
    m_request = {.name = "Random masks",
                 .masks = std::move(masks),
                 .metrics = {m_workbench.metric()},
                 .decoding = m_workbench.decoding(),
                 .examples = m_sample->currentData().toInt()};
    m_trials.clear();
    m_channel.start<Trial>(
        m_request->name,
        [this](auto listener) {
            return m_workbench.session().runTrials(m_workbench.workspace(), *m_request, std::move(listener));
        },
        [this](Trial trial) {
            m_trials.push_back(std::move(trial.evaluation));
            showTrials();
        });
    showTrials();
    m_workbench.raiseTab(this);
}

void RandomMasksTab::showTrials() {
    std::vector<EstimateView::Row> rows;
    rows.reserve(m_trials.size());
    for (const auto& trial : m_trials) {
        const bool isOwn = rows.empty();
        rows.push_back({isOwn ? tr("Your mask") : toQString(trial.mask.spelling(m_workbench.info()->layout)),
                        trial.done, trial.estimates.front(), isOwn});
    }
    const auto metric = m_request ? m_request->metrics.front() : m_workbench.metric();
    std::ranges::stable_sort(rows, {}, [metric](const EstimateView::Row& row) {
        return isLowerBetter(metric) ? row.estimate->value : -row.estimate->value;
    });
    m_view->setRows(metric, std::move(rows), true);
    refresh();
}

void RandomMasksTab::refresh() {
    const bool canCompare = m_workbench.hasData() && !m_workbench.mask().isEmpty();
    m_compare->setEnabled(canCompare);
    m_start->setEnabled(canCompare || m_channel.isRunning());
    m_start->setText(m_channel.isRunning() ? tr("Stop") : tr("Compare with random masks"));
    m_save->setEnabled(!m_trials.empty());
    m_summary->setText(summary());
    const auto warning = caveat();
    setTone(m_summary, warning.isEmpty() && m_request ? Tone::Plain : Tone::Muted);
    setTone(m_status, warning.isEmpty() ? Tone::Muted : Tone::Caution);
    if (!warning.isEmpty() || !m_request)
        m_status->setText(warning);
    else
        m_status->setText(tr("Final · %1").arg(describeMaskInFull(m_request->masks.front())));
}

QString RandomMasksTab::summary() const {
    if (!m_workbench.hasData())
        return tr("No test set. Add one with File > Open.");
    if (m_trials.size() < 2)
        return m_workbench.mask().isEmpty() && !m_request
                   ? tr("Switch some heads off first.")
                   : tr("Each random mask has as many heads off as yours, and the same kind of ablation.");
    const auto& own = m_trials.front().estimates.front();
    std::vector<Estimate> random(m_trials.size() - 1);
    std::transform(m_trials.begin() + 1, m_trials.end(), random.begin(),
                   [](const Evaluation& trial) { return trial.estimates.front(); });
    const auto control = compareWithRandom(own, random);
    const auto spell = [&own](double value) { return formatMetric(value, own.metric); };
    const auto& extent = m_trials.front();
    return tr("%1 of your mask: %2. Random masks: mean %3, from %4 to %5. Of %6, %7 do at least as well and %8 at "
              "least as badly. ")
               .arg(toQString(metricTitle(own.metric)), spell(own.value), spell(control.mean), spell(control.lowest),
                    spell(control.highest), formatCount(control.masks), formatCount(control.asGood),
                    formatCount(control.asBad)) +
           (extent.isComplete()
                ? tr("On all examples (%1).").arg(formatCount(extent.total))
                : tr("On a sample of %1 in %2 examples.").arg(formatCount(extent.done), formatCount(extent.total)));
}

QString RandomMasksTab::caveat() const {
    if (!m_request)
        return {};
    QStringList parts;
    if (const auto& own = m_request->masks.front(); !own.computesSameAs(m_workbench.mask().withOriginalWeights()))
        parts << tr("Of an earlier mask: %1").arg(describeMaskInFull(own));
    else if (m_workbench.mask().weights())
        parts << tr("All with the original weights, yours too");
    if (m_request->metrics.front() != m_workbench.metric() || m_request->decoding != m_workbench.decoding())
        parts << tr("In an earlier metric or search");
    if (m_trials.size() < m_request->masks.size())
        parts << (m_channel.isRunning() ? tr("Partial: %1 of %2 random masks") : tr("Stopped at %1 of %2 random masks"))
                     .arg(std::max<std::ptrdiff_t>(std::ssize(m_trials) - 1, 0))
                     .arg(m_request->masks.size() - 1);
    return parts.join(" · ");
}

Figure RandomMasksTab::figure() const {
    auto figure = m_view->figure();
    figure.name = "random-masks";
    figure.title = tr("The mask among random masks of its size");
    if (m_request)
        figure.caption =
            tr("%1. With %2. %3 Whiskers are 95% intervals, given from 30 examples.")
                .arg(describeWorkspace(*m_workbench.info()), describeMaskInFull(m_request->masks.front()), summary());
    figure.caveat = caveat();
    if (m_request)
        figure.command = Replay("eval", m_workbench.workspace())
                             .mask(m_request->masks.front(), m_workbench.workspace(), m_workbench)
                             .metrics("--metrics", m_request->metrics)
                             .decoding(m_request->decoding)
                             .count("--random", std::ssize(m_request->masks) - 1)
                             .count("--sample", m_request->examples)
                             .text();
    figure.numbers = [this] { return numbers(); };
    return figure;
}

CsvTable RandomMasksTab::numbers() const {
    CsvTable table{withEstimateColumns({"role", "mask", "ablation", "examples"})};
    table.reserve(m_trials.size() + 1);
    for (const auto& trial : m_trials)
        table.push_back(
            withEstimate({table.size() == 1 ? "own" : "random", trial.mask.spelling(m_workbench.info()->layout),
                          trial.mask.ablation().description(), trial.done},
                         trial.estimates.front(), true));
    return table;
}

} // namespace headscope
