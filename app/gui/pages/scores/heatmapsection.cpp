#include "app/gui/pages/scores/heatmapsection.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/controls/heatmaplink.h"
#include "app/gui/pages/scores/scorepanel.h"
#include "app/gui/state/opensets.h"
#include "app/gui/state/pruning.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"
#include "widgets/figuresaver.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QToolTip>

namespace headscope {
namespace {

/// The first entries of the Show box; one for each score follows.
enum Shown : std::uint8_t { AllButAttnLrp, AllScores, FirstSingle };

QString describeRoles(const QString& letters) {
    static const std::map<QChar, const char*> names{{'P', QT_TR_NOOP("positional")},
                                                    {'S', QT_TR_NOOP("syntactic")},
                                                    {'R', QT_TR_NOOP("rare words")},
                                                    {'I', QT_TR_NOOP("induction")}};
    QStringList roles;
    for (const auto letter : letters)
        if (const auto name = names.find(letter); name != names.end())
            roles << letter + (": " + HeatmapSection::tr(name->second));
    return HeatmapSection::tr("%1. Click the badge for the evidence.").arg(roles.join(", "));
}

} // namespace

HeatmapSection::HeatmapSection(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_shown(new QComboBox), m_scaling(new QComboBox),
      m_sample(new QComboBox), m_rescore(new QPushButton(tr("Rescore under this mask"))),
      m_removed(plainLabel({}, Tone::Muted)), m_save(new FigureSaver) {
    auto* maps = new QHBoxLayout;
    maps->setSpacing(10);
    for (const auto kind : allScoreKinds) {
        m_panels[kind] = new ScorePanel(kind);
        maps->addWidget(m_panels[kind], 1);
        link(m_panels[kind]);
        m_save->addFigure(ScorePanel::titleOf(kind), [this, kind] {
            const auto& set = m_workbench.calibrationWorkspace();
            auto figure = m_panels[kind]->figure(describeWorkspace(infoOf(set)));
            if (const auto& map = m_workbench.scores(kind))
                figure.command = scoresCommand(m_workbench, set, *map, m_scaling->currentIndex() == 1).text();
            return figure;
        });
    }
    setFocusProxy(m_panels.begin()->second->heatmap());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(createControls());
    layout->addLayout(maps, 1);

    connect(&workbench, &Workbench::opened, this, &HeatmapSection::showWorkspace);
    // Only once every view has heard of the new workspace.
    connect(&workbench, &Workbench::opened, this, &HeatmapSection::showChosenScores, Qt::QueuedConnection);
    for (const auto change : {&Workbench::maskChanged, &Workbench::secondSetChanged})
        connect(&workbench, change, this, &HeatmapSection::refreshAll);
    connect(&workbench, &Workbench::scoresChanged, this, &HeatmapSection::refresh);
    connect(&workbench, &Workbench::restored, this, &HeatmapSection::showChoicesOfStudy, Qt::QueuedConnection);
    showChosenScores();
}

void HeatmapSection::showChoicesOfStudy() {
    const int sample = m_workbench.scoreboard().sample();
    chooseOrAdd(m_sample, sample, tr("Up to %1").arg(formatCount(sample)));
    if (m_workbench.scores(ScoreKind::AttnLrp) && m_shown->currentIndex() == AllButAttnLrp)
        showAllScores();
}

QLayout* HeatmapSection::createControls() {
    m_shown->setObjectName("shownScores");
    m_shown->addItems({tr("Three scores"), tr("With AttnLRP")});
    for (const auto kind : allScoreKinds)
        m_shown->addItem(ScorePanel::titleOf(kind));
    connect(m_shown, &QComboBox::currentIndexChanged, this, &HeatmapSection::showChosenScores);
    m_scaling->addItems({tr("Per layer"), tr("Raw")});
    m_scaling->setToolTip(
        tr("Applies to importance and AttnLRP. LRP is always a share of its layer; confidence is never scaled."));
    connect(m_scaling, &QComboBox::currentIndexChanged, this, &HeatmapSection::refreshAll);
    for (const int size : {Scoreboard::defaultSample, 1024, 4096})
        m_sample->addItem(tr("Up to %1").arg(formatCount(size)), size);
    m_sample->addItem(tr("All examples"), 0);
    connect(m_sample, &QComboBox::currentIndexChanged, this,
            [this] { m_workbench.scoreboard().setSample(m_sample->currentData().toInt()); });
    m_rescore->setObjectName("rescore");
    connect(m_rescore, &QPushButton::clicked, &m_workbench.scoreboard(), &Scoreboard::rescore);

    auto* row = new QHBoxLayout;
    for (const auto& [title, box] :
         {std::pair{tr("Show"), m_shown}, {tr("Scale"), m_scaling}, {tr("Sample"), m_sample}}) {
        box->setAccessibleName(title);
        row->addWidget(plainLabel(title, Tone::Muted));
        row->addWidget(box);
        row->addSpacing(8);
    }
    row->addWidget((new ScoreMenu(m_workbench))->createButton("scoreOptions", tr("Options")));
    row->addWidget(m_rescore);
    row->addSpacing(8);
    m_removed->setObjectName("removed");
    m_removed->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    row->addWidget(m_removed, 1);
    m_save->setObjectName("saveHeatmap");
    row->addWidget(m_save);
    return row;
}

void HeatmapSection::link(ScorePanel* panel) {
    auto* heatmap = panel->heatmap();
    linkToWorkbench(*heatmap, m_workbench);
    connect(heatmap, &HeatmapView::menuRequested, this, &HeatmapSection::showMenu);
    connect(heatmap, &HeatmapView::toolTipRequested, this, [this, heatmap](HeadId head, const QPoint& position) {
        QToolTip::showText(position, plainToolTip(describe(head)), heatmap, heatmap->cellRect(head));
    });
    connect(heatmap, &HeatmapView::headHovered, this, [this](std::optional<HeadId> head) {
        for (const auto& [kind, other] : m_panels)
            other->heatmap()->setHoveredHead(head);
    });
    connect(heatmap, &HeatmapView::viewChanged, this, [this](const QRectF& view) {
        for (const auto& [kind, other] : m_panels) {
            const QSignalBlocker noEcho(other->heatmap());
            other->heatmap()->setView(view);
        }
    });
}

void HeatmapSection::zoom(double factor) {
    auto* heatmap = m_panels.begin()->second->heatmap();
    heatmap->zoom(factor, heatmap->view().center());
    heatmap->setCurrentHead(m_workbench.currentHead());
}

void HeatmapSection::resetZoom() {
    m_panels.begin()->second->heatmap()->resetZoom();
}

void HeatmapSection::showAllScores() {
    m_shown->setCurrentIndex(AllScores);
    showChosenScores();
}

void HeatmapSection::showChosenScores() {
    const int shown = m_shown->currentIndex();
    for (const auto& [kind, panel] : m_panels)
        panel->setVisible(shown < FirstSingle ? shown == AllScores || kind != ScoreKind::AttnLrp
                                              : allScoreKinds.at(shown - FirstSingle) == kind);
    if (!m_panels[ScoreKind::AttnLrp]->isHidden())
        m_workbench.requestScore(ScoreKind::AttnLrp);
}

void HeatmapSection::showWorkspace() {
    const auto removed = std::ssize(m_workbench.info()->layout.removedHeads());
    m_removed->setText(removed == 0 ? QString()
                                    : tr("Hatched: removed from the checkpoint (%1)").arg(formatCount(removed)));
    for (const auto& [kind, panel] : m_panels) {
        const QSignalBlocker othersAreNotReady(panel->heatmap());
        panel->heatmap()->setHeadLayout(m_workbench.info()->layout);
        panel->heatmap()->setCurrentHead(m_workbench.currentHead());
    }
}

void HeatmapSection::refresh(ScoreKind kind) {
    m_panels[kind]->setState({m_workbench.scores(kind), m_workbench.mask(), m_workbench.isScoring(kind),
                              m_scaling->currentIndex() == 1, describeSource()});
    m_save->menu()
        ->actions()
        .at(std::ranges::find(allScoreKinds, kind) - allScoreKinds.begin())
        ->setEnabled(m_workbench.scores(kind).has_value());
    m_rescore->setEnabled(m_workbench.hasData() && !m_workbench.scoreboard().isCurrent());
}

void HeatmapSection::refreshAll() {
    for (const auto kind : allScoreKinds)
        refresh(kind);
}

QString HeatmapSection::describeSource() const {
    QStringList parts;
    if (m_workbench.secondWorkspace())
        parts << m_workbench.secondSet().nameOf(m_workbench.calibrationWorkspace());
    if (const auto& slice = m_workbench.slice())
        parts << toQString(slice->name).simplified();
    return parts.isEmpty() ? QString() : tr("On %1").arg(parts.join(", "));
}

QString HeatmapSection::describe(HeadId head) const {
    if (!m_workbench.info()->layout.contains(head))
        return tr("%1 was removed from this checkpoint, and cannot be switched on.").arg(toQString(head.name()));
    QStringList lines{toQString(head.name()) + (m_workbench.mask().isOff(head) ? tr(" (off)") : QString())};
    if (m_workbench.pruning().locks.heads().contains(head))
        lines << tr("Locked: pruning keeps it");
    for (const auto kind : allScoreKinds) {
        const auto& map = m_workbench.scores(kind);
        if (kind == ScoreKind::AttnLrp && !map)
            continue;
        const auto score = m_panels.at(kind)->heatmap()->scores().at(head);
        const QString roughly = map && map->isComplete() ? "" : "≈ ";
        lines << ScorePanel::titleOf(kind) + ": " + (score ? roughly + QString::number(*score, 'g', 3) : "n/a");
        if (const auto signedMean = map ? map->signedMean.at(head) : std::nullopt)
            lines.back() += tr(" (signed mean %1)").arg(*signedMean, 0, 'g', 3);
    }
    // A gradient says nothing about another mask than the one at which it was taken.
    const auto& importance = m_workbench.scores(ScoreKind::Importance);
    // Nor about a click that would also take the refitted weights away.
    if (importance && importance->mask.computesSameAs(m_workbench.mask()) && !importance->mask.weights())
        if (const auto guess = importance->lossChangeGuess.at(head))
            lines << tr("Guess from the gradient: %1 %2 if zeroed")
                         .arg(infoOf(m_workbench.calibrationWorkspace()).hasContrasts() ? tr("logit difference")
                                                                                        : tr("loss"),
                              formatChange(*guess, 4));
    if (const auto badge = m_workbench.badges().find(head); badge != m_workbench.badges().end())
        lines << describeRoles(badge->second);
    return lines.join('\n');
}

void HeatmapSection::showMenu(HeadId head, const QPoint& position) {
    const auto name = toQString(head.name());
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(&m_workbench, &Workbench::opened, menu, &QMenu::close);
    menu->addAction(tr("Show attention of %1").arg(name), this, [this, head] { m_workbench.showAttention(head); });
    menu->addAction(tr("Show evidence of its roles"), this, [this, head] { m_workbench.showEvidence(head); });
    menu->addSeparator();
    menu->addAction(m_workbench.selection().contains(head) ? tr("Deselect") : tr("Select"), this, [this, head] {
        auto selection = m_workbench.selection();
        if (selection.erase(head) == 0)
            selection.insert(head);
        m_workbench.setSelection(std::move(selection));
    });
    if (const auto& selection = m_workbench.selection(); !selection.empty())
        menu->addAction(
            tr("Switch the selected heads"), this,
            [this, heads = std::vector(selection.begin(), selection.end())] { m_workbench.toggleHeads(heads); });
    menu->addAction(m_workbench.mask().isOff(head) ? tr("Switch on") : tr("Switch off"), this,
                    [this, head] { m_workbench.toggleHeads({head}); });
    menu->addAction(tr("Keep only this head in its layer"), this, [this, head, name] {
        m_workbench.changeMask(maskKeepingOnly(head, m_workbench.info()->layout, m_workbench.mask()),
                               tr("Keep only %1").arg(name));
    });
    menu->addSeparator();
    m_workbench.pruning().locks.addActions(*menu, head);
    menu->popup(position);
}

} // namespace headscope
