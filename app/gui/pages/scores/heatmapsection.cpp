#include "app/gui/pages/scores/heatmapsection.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/controls/heatmaplink.h"
#include "app/gui/pages/scores/scorepanel.h"
#include "engine/core/wording.h"
#include "engine/study/command.h"
#include "widgets/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>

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

HeatmapSection::HeatmapSection(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_shown(new QComboBox), m_scaling(new QComboBox), m_sample(new QComboBox),
      m_rescore(new QPushButton(tr("Rescore under this mask"))), m_removed(plainLabel({}, Tone::Muted)),
      m_save(new FigureSaver) {
    auto* maps = new QHBoxLayout;
    maps->setSpacing(10);
    for (const auto kind : allScoreKinds) {
        m_panels[kind] = new ScorePanel(kind);
        maps->addWidget(m_panels[kind], 1);
        link(m_panels[kind]);
        m_save->addFigure(ScorePanel::titleOf(kind), [this, kind] {
            const auto& set = m_desk.document.scoredSet();
            auto figure = m_panels[kind]->figure(toQString(spellWorkspace(infoOf(set))));
            if (const auto* scores = m_desk.scores.find(kind)) {
                auto shown = *scores;
                shown.isRaw = m_scaling->currentIndex() == 1;
                figure.command = toQString(commandOf(shown, m_desk.document.study()));
            }
            return figure;
        });
    }
    setFocusProxy(m_panels.begin()->second->heatmap());
    auto* layout = columnIn(this);
    layout->addLayout(createControls());
    layout->addLayout(maps, 1);

    connect(&desk.document, &Document::opened, this, &HeatmapSection::showWorkspace);
    // Only once every view has heard of the new workspace.
    connect(&desk.document, &Document::opened, this, &HeatmapSection::showChosenScores, Qt::QueuedConnection);
    for (const auto change : {&Document::maskChanged, &Document::secondSetChanged, &Document::scoringChanged})
        connect(&desk.document, change, this, &HeatmapSection::refreshAll);
    connect(&desk.scores, &LiveScores::changed, this, &HeatmapSection::refreshChanged);
    connect(&desk.document, &Document::restored, this, &HeatmapSection::showChoicesOfStudy, Qt::QueuedConnection);
    showChosenScores();
}

void HeatmapSection::showChoicesOfStudy() {
    const int sample = m_desk.document.scoring().sample;
    chooseOrAdd(m_sample, sample, tr("Up to %1").arg(formatCount(sample)));
    if (m_desk.scores.map(ScoreKind::AttnLrp) && m_shown->currentIndex() == AllButAttnLrp)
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
    for (const int size : {ScoringChoice().sample, 1024, 4096})
        m_sample->addItem(tr("Up to %1").arg(formatCount(size)), size);
    m_sample->addItem(tr("All examples"), 0);
    connect(m_sample, &QComboBox::currentIndexChanged, this,
            [this] { m_desk.scores.setSample(m_sample->currentData().toInt()); });
    m_rescore->setObjectName("rescore");
    connect(m_rescore, &QPushButton::clicked, &m_desk.scores, &LiveScores::rescore);

    auto* row = new QHBoxLayout;
    for (const auto& [title, box] :
         {std::pair{tr("Show"), m_shown}, {tr("Scale"), m_scaling}, {tr("Sample"), m_sample}}) {
        box->setAccessibleName(title);
        row->addWidget(plainLabel(title, Tone::Muted));
        row->addWidget(box);
        row->addSpacing(8);
    }
    row->addWidget((new ScoreMenu(m_desk))->createButton("scoreOptions", tr("Options")));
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
    linkHeatmap(heatmap, m_desk);
    connect(heatmap, &HeatmapView::menuRequested, this, &HeatmapSection::showMenu);
    heatmap->setDescriber([this](HeadId head) { return describe(head); });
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
    for (const auto& [kind, panel] : m_panels)
        panel->setVisible(shown < FirstSingle ? shown == AllScores || kind != ScoreKind::AttnLrp
                                              : allScoreKinds.at(shown - FirstSingle) == kind);
    if (!m_panels[ScoreKind::AttnLrp]->isHidden())
        m_desk.scores.request(ScoreKind::AttnLrp);
}

void HeatmapSection::showWorkspace() {
    const auto removed = std::ssize(m_desk.document.info()->layout.removedHeads());
    m_removed->setText(removed == 0 ? QString()
                                    : tr("Hatched: removed from the checkpoint (%1)").arg(formatCount(removed)));
}

void HeatmapSection::refresh(ScoreKind kind) {
    const auto* map = m_desk.scores.map(kind);
    m_panels[kind]->setState({map ? std::optional(*map) : std::nullopt, m_desk.document.mask(),
                              m_desk.scores.isScoring(kind), m_scaling->currentIndex() == 1, describeSource()});
    m_save->menu()
        ->actions()
        .at(std::ranges::find(allScoreKinds, kind) - allScoreKinds.begin())
        ->setEnabled(map != nullptr);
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
    if (const auto badge = m_desk.focus.badges().find(head); badge != m_desk.focus.badges().end())
        lines << describeRoles(badge->second);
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
        m_desk.document.changeMask(maskKeepingOnly(head, m_desk.document.info()->layout, m_desk.document.mask()),
                                   tr("Keep only %1").arg(name));
    });
    menu->addSeparator();
    addLockActions(*menu, head, m_desk);
    menu->popup(position);
}

} // namespace headscope
