#include "app/gui/pages/heads/heatmapsection.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/controls/headtext.h"
#include "app/gui/controls/heatmaplink.h"
#include "app/gui/pages/heads/effectpanel.h"
#include "app/gui/pages/heads/scorepanel.h"
#include "engine/core/wording.h"
#include "engine/study/command.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace headscope {
namespace {

/// The first entries of the Show box; one for each score follows.
enum Shown : std::uint8_t { AllButAttnLrp, AllScores, EffectsAlone, FirstSingle };
enum Scaling : std::uint8_t { AcrossLayers, WithinLayers };

/// With more, three maps side by side would have cells too narrow to click.
constexpr int mostHeadsForThreeMaps = 16;

} // namespace

HeatmapSection::HeatmapSection(Desk& desk, FigureSaver* saver, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_effects(new EffectPanel(desk)),
      m_shown(compactBox("shownScores", tr("The maps to show"))), m_scaling(compactBox("scoreScale", tr("Scale"))),
      m_sample(compactBox("scoreSample", tr("How many examples the scores rest on"))),
      m_rescore(pushButton("rescore", tr("Rescore"), tr("Computes the scores anew, with the heads that are off now"))),
      m_removed(lineLabel("removed", Tone::Muted, typeScale::small)), m_save(saver) {
    auto* maps = new QHBoxLayout;
    maps->setSpacing(0);
    for (const auto kind : allScoreKinds) {
        m_panels[kind] = new ScorePanel(kind);
        maps->addWidget(m_panels[kind], 1);
        link(m_panels[kind]->heatmap());
    }
    maps->addWidget(m_effects, 1);
    link(m_effects->heatmap());
    offerFigures();
    setFocusProxy(m_panels.begin()->second->heatmap());
    auto* layout = columnIn(this);
    layout->addLayout(createControls());
    layout->addLayout(maps, 1);
    layout->addWidget(m_removed);

    connect(&desk.document, &Document::opened, this, &HeatmapSection::showWorkspace);
    // Only once every view has heard of the new workspace.
    connect(&desk.document, &Document::opened, this, &HeatmapSection::showChosenScores, Qt::QueuedConnection);
    for (const auto change : {&Document::maskChanged, &Document::secondSetChanged, &Document::scoringChanged})
        connect(&desk.document, change, this, &HeatmapSection::refreshAll);
    connect(&desk.scores, &LiveScores::changed, this, &HeatmapSection::refreshChanged);
    connect(&desk.document, &Document::restored, this, &HeatmapSection::showChoicesOfStudy, Qt::QueuedConnection);
    showChosenScores();
}

void HeatmapSection::offerFigures() {
    for (const auto kind : allScoreKinds)
        m_save->addFigure(ScorePanel::titleOf(kind), [this, kind] { return figureOf(kind); });
    m_save->addFigure(tr("Effect of each head"), [this] { return m_effects->figure(); });
    m_save->addFigure(tr("The three maps"), [this] { return figureOfAll(); });
}

Figure HeatmapSection::figureOf(ScoreKind kind) const {
    const auto* scores = m_desk.scores.find(kind);
    if (!scores)
        return {};
    auto figure = m_panels.at(kind)->figure(describeSubject(infoOf(m_desk.document.scoredSet())));
    auto shown = *scores;
    shown.isRaw = m_scaling->currentIndex() == AcrossLayers;
    figure.command = toQString(commandOf(shown, m_desk.document.study()));
    return figure;
}

Figure HeatmapSection::figureOfAll() const {
    Figure all{.name = "scores", .title = tr("Importance, LRP relevance and confidence of each head")};
    const auto subject = describeSubject(infoOf(m_desk.document.scoredSet())) + '.';
    QStringList captions{subject}, caveats, commands;
    for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
        const auto panel = figureOf(kind);
        if (!panel.hasDrawing())
            return {};
        captions << QString("(%1)%2").arg(QChar(static_cast<char>('a' + all.panels.size())),
                                          panel.caption.mid(subject.size()));
        if (!panel.caveat.isEmpty())
            caveats << panel.title + ": " + panel.caveat;
        commands << panel.command;
        all.panels.push_back(panel);
    }
    all.caption = captions.join(' ');
    all.caveat = caveats.join("; ");
    all.command = commands.join('\n');
    all.size = all.panels.front().size;
    all.rows = all.panels.front().rows;
    all.usedRows = all.panels.front().usedRows;
    return all;
}

void HeatmapSection::showChoicesOfStudy() {
    const int sample = m_desk.document.scoring().sample;
    chooseOrAdd(m_sample, sample, tr("Up to %1 examples").arg(formatCount(sample)));
    if (m_desk.scores.map(ScoreKind::AttnLrp) && m_shown->currentIndex() == AllButAttnLrp)
        showAllScores();
}

QLayout* HeatmapSection::createControls() {
    m_shown->addItems({tr("Three scores"), tr("With AttnLRP"), tr("Effect if off")});
    for (const auto kind : allScoreKinds)
        m_shown->addItem(ScorePanel::titleOf(kind));
    connect(m_shown, &QComboBox::currentIndexChanged, this, &HeatmapSection::showChosenScores);
    m_scaling->addItems({tr("Across layers"), tr("Within layers")});
    m_scaling->setToolTip(tr("Across layers, the maps have the raw scores, by which the list ranks. Within layers, "
                             "importance and the relevances are normalised in each, as in the papers."));
    connect(m_scaling, &QComboBox::currentIndexChanged, this, &HeatmapSection::refreshAll);
    for (const int size : {ScoringChoice().sample, 1024, 4096})
        m_sample->addItem(tr("Up to %1 examples").arg(formatCount(size)), size);
    m_sample->addItem(tr("All examples"), 0);
    connect(m_sample, &QComboBox::currentIndexChanged, this,
            [this] { m_desk.scores.setSample(m_sample->currentData().toInt()); });

    connect(m_rescore, &QPushButton::clicked, &m_desk.scores, &LiveScores::rescore);

    auto* row = new QHBoxLayout;
    for (auto* box : {m_shown, m_scaling, m_sample})
        row->addWidget(box);
    row->addWidget((new ScoreMenu(m_desk))->createButton("scoreOptions", tr("Options")));
    row->addWidget(m_rescore);
    row->addStretch();
    return row;
}

void HeatmapSection::link(HeatmapView* heatmap) {
    m_heatmaps.push_back(heatmap);
    linkHeatmap(heatmap, m_desk);
    connect(heatmap, &HeatmapView::menuRequested, this, &HeatmapSection::showMenu);
    heatmap->setDescriber([this](HeadId head) { return describe(head); });
    connect(heatmap, &HeatmapView::headHovered, this, [this](std::optional<HeadId> head) {
        for (auto* other : m_heatmaps)
            other->setHoveredHead(head);
    });
    connect(heatmap, &HeatmapView::viewChanged, this, [this](const QRectF& view) {
        for (auto* other : m_heatmaps) {
            const QSignalBlocker noEcho(other);
            other->setView(view);
        }
    });
}

void HeatmapSection::zoom(double factor) {
    auto* heatmap = m_panels.begin()->second->heatmap();
    heatmap->zoom(factor, heatmap->view().center());
    heatmap->setCurrentHead(m_desk.focus.currentHead());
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
    const auto single = shown < FirstSingle ? std::nullopt : std::optional(allScoreKinds.at(shown - FirstSingle));
    for (const auto& [kind, panel] : m_panels) {
        panel->setVisible(shown < EffectsAlone ? shown == AllScores || kind != ScoreKind::AttnLrp : single == kind);
        panel->setAlone(single.has_value());
    }
    m_effects->setVisible(shown == EffectsAlone);
    const auto count = static_cast<int>(allScoreKinds.size());
    m_save->setFirst(single ? shown - FirstSingle : shown == EffectsAlone ? count : 0);
    emit shownChanged(shown >= EffectsAlone, single);
    if (!m_panels[ScoreKind::AttnLrp]->isHidden())
        m_desk.scores.request(ScoreKind::AttnLrp);
}

void HeatmapSection::showWorkspace() {
    // Without scores, more maps would only repeat the first.
    const bool needsOneMap =
        m_desk.document.info()->layout.widestLayer() > mostHeadsForThreeMaps || !m_desk.document.hasData();
    if (std::exchange(m_neededOneMap, needsOneMap) != needsOneMap)
        m_shown->setCurrentIndex(needsOneMap ? FirstSingle : AllButAttnLrp);
    m_save->setEnabled(m_desk.document.hasData());
    const auto removed = std::ssize(m_desk.document.info()->layout.removedHeads());
    m_removed->setText(removed == 0 ? QString()
                                    : tr("Hatched: removed from the checkpoint (%1)").arg(formatCount(removed)));
    m_removed->setVisible(removed > 0);
}

void HeatmapSection::refresh(ScoreKind kind) {
    const auto* map = m_desk.scores.map(kind);
    m_panels[kind]->setState({map ? std::optional(*map) : std::nullopt, m_desk.document.mask(),
                              m_desk.scores.isScoring(kind), m_scaling->currentIndex() == AcrossLayers,
                              describeSource()});
    m_rescore->setEnabled(m_desk.document.hasData() && !m_desk.scores.isCurrent());
}

void HeatmapSection::refreshChanged() {
    for (const auto kind : allScoreKinds) {
        const auto* map = m_desk.scores.map(kind);
        const std::tuple<const void*, std::int64_t, bool> state{map, map ? map->done : 0,
                                                                m_desk.scores.isScoring(kind)};
        if (std::exchange(m_drawn[kind], state) != state)
            refresh(kind);
    }
}

void HeatmapSection::refreshAll() {
    for (const auto kind : allScoreKinds)
        refresh(kind);
}

QString HeatmapSection::describeSource() const {
    QStringList parts;
    if (m_desk.document.secondSet())
        parts << m_desk.document.nameOf(m_desk.document.scoredSet());
    if (const auto& slice = m_desk.document.scoring().slice)
        parts << toQString(slice->name).simplified();
    return parts.isEmpty() ? QString() : tr("On %1").arg(parts.join(", "));
}

QString HeatmapSection::describe(HeadId head) const {
    if (!m_desk.document.info()->layout.contains(head))
        return tr("%1 was removed from this checkpoint, and cannot be switched on.").arg(toQString(head.name()));
    QStringList lines{toQString(head.name()) + (m_desk.document.mask().isOff(head) ? tr(" (off)") : QString())};
    if (const auto& mask = m_desk.document.mask(); mask.places().contains(head))
        lines << tr("Only at some positions: %1").arg(toQString(mask.nameOf(head)));
    if (m_desk.document.study().locked.contains(head))
        lines << tr("Locked: pruning keeps it");
    for (const auto kind : allScoreKinds) {
        const auto* map = m_desk.scores.map(kind);
        if (kind == ScoreKind::AttnLrp && !map)
            continue;
        const auto score = m_panels.at(kind)->heatmap()->scores().at(head);
        const QString roughly = map && map->isComplete() ? "" : "≈ ";
        lines << ScorePanel::titleOf(kind) + ": " + (score ? roughly + QString::number(*score, 'g', 3) : "n/a");
        if (const auto signedMean = map ? map->signedMean.at(head) : std::nullopt)
            lines.back() += tr(" (signed mean %1)").arg(*signedMean, 0, 'g', 3);
    }
    // A gradient says nothing about another mask than the one at which it was taken.
    const auto* importance = m_desk.scores.map(ScoreKind::Importance);
    // Nor about a click that would also take the refitted weights away.
    if (importance && importance->mask.computesSameAs(m_desk.document.mask()) &&
        importance->mask == importance->mask.asBase())
        if (const auto guess = importance->lossChangeGuess.at(head))
            lines << tr("Guess from the gradient: %1 %2 if zeroed")
                         .arg(infoOf(m_desk.document.scoredSet()).hasContrasts() ? tr("logit difference") : tr("loss"),
                              formatChange(*guess, 4));
    if (const auto* roles = m_desk.effects.roles(); roles && roles->contains(head))
        lines
            << tr("%1. Click the badge for the evidence. A “?” says that heads before it were switched after the test.")
                   .arg(describeRoles(roles->at(head)));
    return lines.join('\n');
}

void HeatmapSection::showMenu(HeadId head, const QPoint& position) {
    const auto name = toQString(head.name());
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(&m_desk.document, &Document::opened, menu, &QMenu::close);
    menu->addAction(tr("Show attention of %1").arg(name), this, [this, head] { m_desk.focus.showAttention(head); });
    menu->addAction(tr("Show evidence of its roles"), this, [this, head] { m_desk.focus.showEvidence(head); });
    menu->addSeparator();
    menu->addAction(m_desk.focus.selection().contains(head) ? tr("Deselect") : tr("Select"), this, [this, head] {
        auto selection = m_desk.focus.selection();
        if (selection.erase(head) == 0)
            selection.insert(head);
        m_desk.focus.setSelection(std::move(selection));
    });
    if (const auto& selection = m_desk.focus.selection(); !selection.empty())
        menu->addAction(
            tr("Switch the selected heads"), this,
            [this, heads = std::vector(selection.begin(), selection.end())] { m_desk.document.toggleHeads(heads); });
    menu->addAction(m_desk.document.mask().isOff(head) ? tr("Switch on") : tr("Switch off"), this,
                    [this, head] { m_desk.document.toggleHeads({head}); });
    menu->addAction(tr("Keep only this head in its layer"), this, [this, head, name] {
        m_desk.document.editMask(maskKeepingOnly(head, m_desk.document.info()->layout, m_desk.document.mask()),
                                 tr("Keep only %1").arg(name));
    });
    menu->addSeparator();
    addLockActions(*menu, head, m_desk);
    menu->popup(position);
}

} // namespace headscope
