#include "app/gui/pages/compare/comparepage.h"

#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/compare/damageranking.h"
#include "app/gui/pages/compare/sourcechooser.h"
#include "app/gui/state/paths.h"
#include "engine/probe/statistics.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/pointplot.h"
#include "widgets/runbox.h"

#include <QCheckBox>
#include <QComboBox>

namespace headscope {
namespace {

/// Where nearly all values are above zero, and span more than an order of magnitude.
bool suitsLogarithm(const HeadScores& scores) {
    std::vector<double> positive;
    for (const auto& [head, value] : scores.values())
        if (value > 0)
            positive.push_back(value);
    return !positive.empty() && positive.size() * 10 >= scores.values().size() * 9 &&
           std::ranges::max(positive) > 10 * std::ranges::min(positive);
}

} // namespace

ComparePage::ComparePage(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_catalogue(desk), m_axes{new SourceChooser(desk, "x"), new SourceChooser(desk, "y")},
      m_scaling(compactBox("compareScaling", tr("Within layers, only heads of the same layer are compared"))),
      m_logarithmic(new QCheckBox(tr("Log axes where they fit"))), m_plot(new PointPlot), m_ranking(new DamageRanking),
      m_box(new RunBox(tr("Compute"))) {
    arrange();
    m_box->saver()->addFigure(tr("Scatter"), [this] { return figure(); });
    m_box->saver()->addFigure(tr("Table"), [this] {
        const auto numbers = [this] { return m_catalogue.sweepOf(damage()).withConditions(m_ranking->numbers()); };
        return Figure{.name = "rank-correlations",
                      .title = tr("Rank correlation of each score with the damage"),
                      .caveat = caveat(),
                      .numbers = numbers,
                      .command = command()};
    });
    connect(m_box, &RunBox::startRequested, this, [this] {
        for (const auto& source : wantedSources())
            m_catalogue.compute(source);
    });
    connect(m_box, &RunBox::stopRequested, this, [this] {
        for (const auto& source : wantedSources())
            m_catalogue.stop(source);
    });
    connect(m_ranking, &DamageRanking::scoreChosen, this, [this](ScoreKind kind) {
        const std::array sources{ScoreSource{rankedSet(), kind}, damage()};
        m_axes[0]->setSource(sources[0]);
        m_axes[1]->setSource(sources[1]);
        refresh();
    });
    connect(m_plot, &PointPlot::headChosen, &desk.focus, &Focus::setCurrentHead);
    connect(m_plot, &PointPlot::selectionEdited, &desk.focus, &Focus::setSelection);
    for (const auto signal : {&Focus::selectionChanged, &Focus::currentHeadChanged})
        connect(&desk.focus, signal, this, &ComparePage::refreshIfVisible);
    connect(&desk.document, &Document::secondSetChanged, this, &ComparePage::chooseDefaults);
    for (const auto* axis : m_axes)
        connect(axis, &SourceChooser::chosen, this, &ComparePage::refreshIfVisible);
    connect(m_scaling, &QComboBox::activated, this, &ComparePage::refreshIfVisible);
    connect(m_logarithmic, &QCheckBox::toggled, this, &ComparePage::refreshIfVisible);
    for (const auto signal : {&Document::scoringChanged, &Document::maskChanged, &Document::decodingChanged})
        connect(&desk.document, signal, this, &ComparePage::refreshIfVisible);
    connect(&desk.focus, &Focus::trialSampleChanged, this, &ComparePage::refreshIfVisible);
    connect(&desk.trialTimer, &TrialTimer::changed, this, &ComparePage::refreshIfVisible);
    follow(ScoreAnalysis::description);
    follow(SweepAnalysis::description);
}

void ComparePage::arrange() {
    setObjectName("comparePage");
    m_scaling->addItems({tr("Raw scores"), tr("Within layers")});
    m_logarithmic->setObjectName("logAxes");
    m_logarithmic->setChecked(true);
    m_plot->setAccessibleName(tr("One score against another"));

    auto* controls = new QWidget;
    auto* flow = flowIn(controls);
    for (auto* control :
         std::initializer_list<QWidget*>{m_axes[0], m_axes[1], sampleBox(desk()), m_scaling, m_logarithmic})
        flow->addWidget(control);
    auto* results = new QHBoxLayout;
    results->addWidget(m_plot, 1);
    results->addWidget(m_ranking);
    m_box->arrange(this, controls, results);
}

void ComparePage::chooseDefaults() {
    const auto& first = desk().document.workspace();
    if (const auto& second = desk().document.secondSet()) {
        const auto chosen = desk().document.metric();
        const auto metric = infoOf(second).metricLike(chosen) == chosen ? chosen : denseMetric();
        m_axes[0]->setSource({first, {}, metric});
        m_axes[1]->setSource({second, {}, metric});
    } else {
        m_axes[0]->setSource({first, ScoreKind::Importance});
        m_axes[1]->setSource({first, {}, denseMetric()});
    }
    refreshIfVisible();
}

Metric ComparePage::denseMetric() const {
    return desk().document.info()->task->denseMetrics.back();
}

ScoreSource ComparePage::damage() const {
    for (const auto* axis : {m_axes[1], m_axes[0]})
        if (axis->source().isAblation())
            return axis->source();
    return {m_axes[0]->source().set, {}, denseMetric()};
}

WorkspaceHandle ComparePage::rankedSet() const {
    const bool isOnY = m_axes[0]->source().isAblation() && !m_axes[1]->source().isAblation();
    return m_axes[isOnY ? 1 : 0]->source().set;
}

std::vector<ScoreSource> ComparePage::wantedSources() const {
    std::vector sources{m_axes[0]->source(), m_axes[1]->source()};
    if (sources[0].isAblation() != sources[1].isAblation())
        for (const auto kind : allScoreKinds)
            sources.push_back({rankedSet(), kind});
    return sources;
}

bool ComparePage::isWithinLayers() const {
    return m_scaling->currentIndex() == 1;
}

void ComparePage::refresh() {
    const auto x = m_catalogue.find(m_axes[0]->source()).values;
    const auto y = m_catalogue.find(m_axes[1]->source()).values;
    m_values = {};
    for (const auto& [head, value] : x.values()) {
        if (const auto other = y.at(head)) {
            m_values[0].set(head, value);
            m_values[1].set(head, *other);
        }
    }
    m_logarithmic->setEnabled(!isWithinLayers());
    showScatter();
    m_ranking->rank(m_catalogue, damage(), rankedSet());
    showRunBox();
}

void ComparePage::showScatter() {
    PointPlot::Content content{.series = {tr("encoder"), tr("decoder"), tr("cross")}, .namedPoints = 4};
    std::array<HeadScores, 2> shown;
    bool isFinal = true;
    for (std::size_t index = 0; index < shown.size(); ++index) {
        const auto source = m_axes[index]->source();
        shown[index] = isWithinLayers() ? standardisedPerLayer(m_values[index]) : m_values[index];
        auto& axis = index == 0 ? content.x : content.y;
        axis.title = isWithinLayers() ? tr("%1, z in layer").arg(axisTitle(source)) : axisTitle(source);
        axis.isLogarithmic = !isWithinLayers() && m_logarithmic->isChecked() && suitsLogarithm(shown[index]);
        isFinal = isFinal && m_catalogue.find(source).isComplete;
    }
    const std::array titles{axisTitle(m_axes[0]->source()), axisTitle(m_axes[1]->source())};
    for (const auto& [head, x] : shown[0].values()) {
        if (const auto y = shown[1].at(head))
            content.points.push_back({head, x, *y, static_cast<int>(head.layer.kind), std::nullopt, isFinal,
                                      QString("%1\n%2: %3\n%4: %5")
                                          .arg(toQString(head.name()), titles[0], shortNumber(m_values[0].at(head)),
                                               titles[1], shortNumber(m_values[1].at(head)))});
    }
    m_plot->setContent(std::move(content));
    m_plot->setMarks(desk().focus.currentHead(), desk().focus.selection());
    m_hidden = static_cast<int>(m_values[0].values().size() - m_plot->content().points.size());
}

void ComparePage::showRunBox() {
    std::vector<SweepAnalysis> sweeps;
    RunBox::State state;
    bool needsScoring = false;
    for (const auto& source : wantedSources()) {
        const auto entry = m_catalogue.find(source);
        const bool isMissing = !entry.isComplete && !entry.isRunning;
        state.canRun = state.canRun || isMissing;
        state.isRunning = state.isRunning || entry.isRunning;
        needsScoring = needsScoring || (isMissing && !source.isAblation());
        if (source.isAblation() && (sweeps.empty() || !sweeps.front().answers(m_catalogue.sweepOf(source)))) {
            state.total += sweeps.emplace_back(m_catalogue.sweepOf(source)).extent().total;
            state.done += std::ssize(entry.values.values());
        }
    }
    // The heatmaps' scores run unasked, and that must not hide the button that starts the rest.
    state.isRunning = state.isRunning && !state.canRun;
    if (state.done == state.total)
        state.done = state.total = 0;
    if (!desk().document.hasData()) {
        m_box->setState({.caveat = noTestSet()});
    } else {
        state.time = desk().trialTimer.describe(sweeps);
        if (needsScoring)
            state.time += state.time.isEmpty() ? tr("scores are missing") : tr(" + scores");
        state.caveat = caveat();
        state.summary = describeCorrelation() + "\n" + describeBasis();
        state.hasResults = !m_values[0].values().empty();
        m_box->setState(state);
    }
}

QString ComparePage::axisTitle(const ScoreSource& source) const {
    const auto title = source.isAblation() ? changeTitle(source.metric) : source.title();
    const bool areSetsMixed = m_axes[0]->source().set != m_axes[1]->source().set;
    return areSetsMixed ? title + "\n" + desk().document.nameOf(source.set) : title;
}

QString ComparePage::caveat() const {
    QStringList parts;
    for (std::size_t index = 0; index < m_axes.size(); ++index)
        if (const auto own = m_catalogue.find(m_axes[index]->source()).caveat; !own.isEmpty())
            parts << tr("%1: %2.").arg(index == 0 ? "x" : "y", own);
    if (const auto mask = m_catalogue.mask(); !mask.isEmpty() && mask != desk().document.mask())
        parts << tr("Under an earlier mask than the current one.");
    return parts.join(' ');
}

QString ComparePage::describeCorrelation() const {
    if (m_values[0].values().empty())
        return tr("No head has both scores yet.");
    const auto [pearson, spearman, heads] =
        (isWithinLayers() ? correlateWithinLayers : correlate)(m_values[0], m_values[1]);
    auto text = tr("Pearson r %1, Spearman r %2 (%3; heads: %4)")
                    .arg(formatCorrelation(pearson), formatCorrelation(spearman),
                         isWithinLayers() ? tr("mean of the layers") : tr("raw scores"), formatCount(heads));
    if (m_hidden > 0)
        text += (isWithinLayers() ? tr("\nNot drawn, in layers without spread: %1")
                                  : tr("\nNot drawn, being zero or less on a log axis: %1"))
                    .arg(m_hidden);
    return text;
}

QString ComparePage::describeBasis() const {
    QStringList parts;
    QString conditions = tr("with %1").arg(describeMask(m_catalogue.mask()));
    for (std::size_t index = 0; index < m_axes.size(); ++index) {
        const auto source = m_axes[index]->source();
        const auto basis = m_catalogue.find(source).basis;
        parts << tr("%1: %2").arg(index == 0 ? "x" : "y", basis.isEmpty() ? tr("not scored") : basis);
        if (source.isAblation())
            conditions = toQString(m_catalogue.sweepOf(source).conditions());
    }
    return parts.join("; ") + "; " + conditions + ".";
}

/// Each axis has its own sample, so each gets a command of its own.
QString ComparePage::command() const {
    QStringList lines;
    for (const auto& [axis, file] : {std::pair{m_axes[0], "x.csv"}, {m_axes[1], "y.csv"}}) {
        const auto source = axis->source();
        if (source.isAblation()) {
            lines << commandFor(m_catalogue.sweepOf(source)) + " --csv " + file;
        } else if (const auto* known = m_catalogue.scoresOf(source)) {
            lines << commandFor(*known) + " --raw --csv " + file;
        } else {
            return {};
        }
    }
    return (lines << "headscope-cli compare --x x.csv --y y.csv").join('\n');
}

Figure ComparePage::figure() {
    refresh();
    const auto x = m_axes[0]->source(), y = m_axes[1]->source();
    auto figure = m_plot->figure();
    figure.name = toQString(y.spelling() + "-against-" + x.spelling());
    figure.title = x.set == y.set ? describeSet(desk().document, x.set) : shortModelName(infoOf(x.set).request.model);
    figure.caption = describeCorrelation() + "\n" + describeBasis();
    figure.caveat = caveat();
    figure.command = command();
    figure.size = {520, 400};
    const auto columnOf = [&](const ScoreSource& source) {
        return source.spelling() + (x.set == y.set ? "" : " on " + desk().document.nameOf(source.set).toStdString());
    };
    figure.numbers = [this, header = headColumns({columnOf(x), columnOf(y), "x_in_layer", "y_in_layer"})] {
        const std::array scaled{standardisedPerLayer(m_values[0]), standardisedPerLayer(m_values[1])};
        CsvTable table{header};
        for (const auto& [head, value] : m_values[0].values())
            table.push_back(headRow(head, {value, m_values[1].at(head), scaled[0].at(head), scaled[1].at(head)}));
        return m_catalogue.sweepOf(damage()).withConditions(std::move(table));
    };
    return figure;
}

} // namespace headscope
