#include "app/gui/heatmapsection.h"

#include "app/gui/scoreboard.h"
#include "widgets/look.h"
#include "widgets/scorepanel.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QToolTip>

namespace headscope {
namespace {

constexpr std::array scoreKinds{ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence};

} // namespace

HeatmapSection::HeatmapSection(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_shown(new QComboBox), m_scaling(new QComboBox),
      m_sample(new QComboBox), m_rescore(new QPushButton(tr("Rescore under this mask"))),
      m_removed(plainLabel({}, Tone::Muted)) {
    auto* maps = new QHBoxLayout;
    maps->setSpacing(10);
    for (const auto kind : scoreKinds) {
        m_panels[kind] = new ScorePanel(kind);
        maps->addWidget(m_panels[kind], 1);
        link(m_panels[kind]);
    }
    setFocusProxy(m_panels.begin()->second->heatmap());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(createControls());
    layout->addLayout(maps, 1);

    connect(&workbench, &Workbench::opened, this, &HeatmapSection::showWorkspace);
    connect(&workbench, &Workbench::maskChanged, this, &HeatmapSection::refreshAll);
    connect(&workbench, &Workbench::scoresChanged, this, &HeatmapSection::refresh);
}

QLayout* HeatmapSection::createControls() {
    m_shown->addItem(tr("All three"));
    for (const auto kind : scoreKinds)
        m_shown->addItem(ScorePanel::titleOf(kind));
    connect(m_shown, &QComboBox::currentIndexChanged, this, [this](int index) {
        for (const auto& [kind, panel] : m_panels)
            panel->setVisible(index == 0 || scoreKinds.at(index - 1) == kind);
    });
    m_scaling->addItems({tr("Per layer"), tr("Raw")});
    m_scaling->setToolTip(
        tr("Applies to importance. Relevance is always a share of its layer; confidence is never scaled."));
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
    row->addWidget(m_rescore);
    row->addSpacing(8);
    m_removed->setObjectName("removed");
    m_removed->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    row->addWidget(m_removed, 1);
    return row;
}

void HeatmapSection::link(ScorePanel* panel) {
    auto* heatmap = panel->heatmap();
    connect(heatmap, &HeatmapView::headsToggled, &m_workbench, &Workbench::toggleHeads);
    connect(heatmap, &HeatmapView::headChosen, &m_workbench, &Workbench::setCurrentHead);
    connect(&m_workbench, &Workbench::currentHeadChanged, heatmap,
            [this, heatmap] { heatmap->setCurrentHead(m_workbench.currentHead()); });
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
    if (!m_panels.contains(kind))
        return;
    m_panels[kind]->setState(
        {m_workbench.scores(kind), m_workbench.mask(), m_workbench.isScoring(kind), m_scaling->currentIndex() == 1});
    m_rescore->setEnabled(m_workbench.hasData() && !m_workbench.scoreboard().isCurrent());
}

void HeatmapSection::refreshAll() {
    for (const auto kind : scoreKinds)
        refresh(kind);
}

QString HeatmapSection::describe(HeadId head) const {
    if (!m_workbench.info()->layout.contains(head))
        return tr("%1 was removed from this checkpoint, and cannot be switched on.").arg(toQString(head.name()));
    QStringList lines{toQString(head.name()) + (m_workbench.mask().isOff(head) ? tr(" (off)") : QString())};
    for (const auto& [kind, panel] : m_panels) {
        const auto score = panel->heatmap()->scores().at(head);
        const auto& map = m_workbench.scores(kind);
        const QString roughly = map && map->isComplete() ? "" : "≈ ";
        lines << ScorePanel::titleOf(kind) + ": " + (score ? roughly + QString::number(*score, 'g', 3) : "n/a");
    }
    // A gradient says nothing about another mask than the one at which it was taken.
    if (const auto& map = m_workbench.scores(ScoreKind::Importance); map && map->mask == m_workbench.mask())
        if (const auto guess = map->lossChangeGuess.at(head))
            lines << tr("Guess from the gradient: loss %1 if off").arg(formatChange(*guess, 4));
    return lines.join('\n');
}

void HeatmapSection::showMenu(HeadId head, const QPoint& position) {
    const auto name = toQString(head.name());
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    connect(&m_workbench, &Workbench::opened, menu, &QMenu::close);
    menu->addAction(tr("Show attention of %1").arg(name), this, [this, head] { m_workbench.showAttention(head); });
    menu->addAction(m_workbench.mask().isOff(head) ? tr("Switch on") : tr("Switch off"), this,
                    [this, head] { m_workbench.toggleHeads({head}); });
    menu->addAction(tr("Keep only this head in its layer"), this, [this, head, name] {
        auto mask = m_workbench.mask();
        for (const auto sibling : m_workbench.info()->layout.heads(head.layer))
            mask.setOff(sibling, sibling != head);
        m_workbench.changeMask(mask, tr("Keep only %1").arg(name));
    });
    menu->popup(position);
}

} // namespace headscope
