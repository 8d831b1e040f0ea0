#include "app/gui/pages/heads/headspage.h"

#include "app/gui/controls/headtext.h"
#include "app/gui/pages/heads/headlist.h"
#include "app/gui/pages/heads/heatmapsection.h"
#include "engine/core/wording.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"

#include <QPushButton>
#include <QSplitter>

namespace headscope {
namespace {

/// The leading three, as in "a, b and c".
template <typename ValueOf>
QString nameLargest(const HeadScores& scores, ValueOf valueOf) {
    std::vector<HeadId> heads;
    std::ranges::copy(scores.values() | std::views::keys, std::back_inserter(heads));
    std::ranges::stable_sort(heads, std::greater(), valueOf);
    std::vector<std::string> names;
    std::ranges::transform(heads | std::views::take(3), std::back_inserter(names), &HeadId::name);
    return toQString(spellList(names));
}

HeadTableModel::Column columnOf(ScoreKind kind) {
    switch (kind) {
    case ScoreKind::Relevance: return HeadTableModel::Relevance;
    case ScoreKind::Confidence: return HeadTableModel::Confidence;
    case ScoreKind::AttnLrp: return HeadTableModel::AttnLrp;
    case ScoreKind::Importance: break;
    }
    return HeadTableModel::Importance;
}

} // namespace

HeadsPage::HeadsPage(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_header(new PageHeader(tr("Which heads matter?"))), m_list(new HeadList(desk)) {
    setObjectName("headsPage");
    auto* saver = new FigureSaver;
    saver->setObjectName("saveHeatmap");
    m_heatmaps = new HeatmapSection(desk, saver);
    saver->addFigure(tr("The ranked list"), [this] { return m_list->figure(); });
    m_header->addControl(saver);
    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(spacing::usual);
    splitter->addWidget(m_heatmaps);
    splitter->addWidget(m_list);
    const auto share = [splitter](bool isSingle) {
        splitter->setSizes(isSingle ? QList{6000, 4000} : QList{6750, 3250});
    };
    share(false);
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addWidget(splitter, 1);
    setFocusProxy(m_heatmaps);

    connect(m_header->primary(), &QPushButton::clicked, this, &HeadsPage::measureOrStop);
    connect(m_heatmaps, &HeatmapSection::shownChanged, this,
            [this, share](bool isSingle, std::optional<ScoreKind> kind) {
                share(isSingle);
                if (isSingle)
                    m_list->rankBy(kind ? columnOf(*kind) : HeadTableModel::Effect);
            });
    connect(&desk.scores, &LiveScores::changed, this, &HeadsPage::refreshSoon);
    connect(&desk.effects, &HeadEffects::changed, this, &HeadsPage::refreshSoon);
    connect(&desk.trialTimer, &TrialTimer::changed, this, &HeadsPage::refreshSoon);
    connect(&desk.runner, &Runner::changed, this, &HeadsPage::refreshSoon);
    connect(&desk.focus, &Focus::selectionChanged, this, &HeadsPage::refreshSoon);
    follow(SweepAnalysis::description);
}

void HeadsPage::measureOrStop() {
    if (!desk().document.hasData())
        emit desk().opener.setWanted();
    else if (const auto sweep = desk().effects.nextSweep(); desk().runner.isAsked(sweep))
        desk().runner.stop(sweep);
    else if (!sweep.isComplete())
        desk().effects.measure();
}

void HeadsPage::refresh() {
    showFinding();
    showButton();
}

void HeadsPage::showFinding() {
    if (!desk().document.hasData())
        return m_header->setFinding(tr("Scores need a test set. Without one you can still click heads off, filter them "
                                       "by role, and see what changes on the page Try it."));
    const auto& measured = desk().effects.measured();
    const auto* importance = desk().scores.map(ScoreKind::Importance);
    const auto [done, total, unit] = measured.extent;
    if (done > 0 && done == total)
        return m_header->setFinding(
            tr("Measured by %1 on %2, the model misses %3 most. %4 of %5 heads make a significant difference alone.")
                .arg(nameInSentence(measured.metric), measured.basis,
                     nameLargest(measured.changes, [&](HeadId head) { return measured.harmOf(head); }),
                     formatCount(std::ssize(measured.significant)), formatCount(total)));
    const auto advice = done > 0 ? tr("%1 of %2 heads are measured.").arg(formatCount(done), formatCount(total))
                                 : tr("That is an estimate: measure all heads, or only those that you select.");
    const auto hint = tr("Click a head on a map to switch it off.");
    if (!importance || !importance->isComplete() || importance->raw.values().empty())
        return m_header->setFinding((desk().scores.isScoring(ScoreKind::Importance)
                                         ? tr("The heads are being scored.")
                                         : tr("The scores are not complete.")) +
                                    ' ' + hint);
    m_header->setFinding(
        tr("By importance, %1 matter most. %2 %3")
            .arg(nameLargest(importance->raw, [&](HeadId head) { return importance->raw.at(head); }), advice, hint));
}

void HeadsPage::showButton() {
    auto* button = m_header->primary();
    button->setEnabled(true);
    button->setToolTip({});
    m_header->setProgress(false);
    if (!desk().document.hasData())
        return button->setText(tr("Add a test set…"));
    const auto sweep = desk().effects.nextSweep();
    const auto [done, total, unit] = sweep.extent();
    button->setToolTip(tr("Switches each head off alone, and measures the %1 on %2")
                           .arg(nameInSentence(sweep.metrics.front()), toQString(sweep.basis())));
    m_header->setProgress(desk().runner.isAsked(sweep), done, total);
    if (desk().runner.isAsked(sweep))
        return button->setText(tr("Stop measuring"));
    button->setEnabled(done < total);
    // Timing takes the engine, which clicks and the maps need first.
    const auto seconds =
        done < total ? desk().trialTimer.secondsFor(sweep, desk().activities.hasRoomForExtras()) : std::nullopt;
    const auto verb = done == total          ? tr("All measured")
                      : !sweep.heads.empty() ? tr("Measure %1").arg(formatCount(total))
                      : done > 0             ? tr("Measure the rest")
                                             : tr("Measure all");
    button->setText(seconds ? tr("%1 (%2)").arg(verb, toQString(spellDuration(*seconds))) : verb);
}

} // namespace headscope
