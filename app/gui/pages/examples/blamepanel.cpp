#include "app/gui/pages/examples/blamepanel.h"

#include "engine/analyses/sentences/sentencerows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/texttable.h"

#include <QHeaderView>
#include <QLabel>
#include <QPushButton>

namespace headscope {
namespace {

constexpr int listedHeads = 20;

QString formatDamage(double damage, const WorkspaceInfo& info) {
    return formatNumber(damage, factsOf(damageFor(info)).decimals).replace('-', "−");
}

} // namespace

BlamePanel::BlamePanel(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_finding(asParagraph(plainLabel())),
      m_table(new TextTable("blame", tr("What each head does to this example"))),
      m_attention(pushButton("blamedAttention", tr("Show its attention"))) {
    m_finding->setObjectName("culprit");
    m_finding->setAlignment(Qt::AlignTop);
    m_table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    auto* top = new QHBoxLayout;
    top->addWidget(m_finding, 1);
    top->addWidget(m_attention, 0, Qt::AlignTop);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(top);
    layout->addWidget(m_table, 1);
    connect(m_attention, &QPushButton::clicked, this, [&desk] { desk.focus.showExample(desk.focus.currentExample()); });
    connect(m_table, &QTableWidget::cellActivated, m_attention, &QPushButton::click);
    connect(m_table, &QTableWidget::itemSelectionChanged, this, [this, &desk] {
        if (const auto& blame = desk.blame.result(); blame && !m_table->selectedItems().empty())
            desk.focus.setCurrentHead(blame->heads.at(m_table->selectedItems().front()->row()).head);
    });
    connect(&desk.blame, &ExampleBlame::changed, this, &BlamePanel::refreshIfVisible);
}

void BlamePanel::refresh() {
    const auto& blame = desk().blame.result();
    const auto& info = *desk().document.info();
    QList<QStringList> rows;
    if (blame)
        for (const auto& [head, alone, repaired] : blame->heads | std::views::take(listedHeads))
            rows << QStringList{toQString(head.name()), formatDamage(alone, info), formatDamage(repaired, info)};
    const QSignalBlocker notTheUser(m_table);
    m_table->setRows({tr("Head"), tr("Alone, it costs"), tr("Back on, it mends")}, rows);
    m_table->horizontalHeaderItem(0)->setToolTip(tr("Ranked by the mean of the two figures"));
    m_table->horizontalHeaderItem(1)->setToolTip(tr("The damage with only this head off"));
    m_table->horizontalHeaderItem(2)->setToolTip(
        tr("How much of the mask's damage goes if only this head is switched on again"));
    m_table->setVisible(!rows.isEmpty());
    m_table->clearSelection();
    if (desk().blame.culprit())
        m_table->selectRow(0);
    m_attention->setVisible(desk().blame.culprit().has_value());
    m_finding->setText(describe());
    setTone(m_finding, !blame ? Tone::Muted : blame->isComplete() ? Tone::Plain : Tone::Caution);
}

QString BlamePanel::describe() const {
    const auto& blame = desk().blame.result();
    const auto example = formatCount(desk().focus.currentExample() + 1);
    if (!blame)
        return desk().blame.isRunning()
                   ? tr("Trying each head on example %1…").arg(example)
                   : tr("Press Find the head to try each head that is off on example %1.").arg(example);
    if (!blame->isComplete())
        return tr("Partial: %1 of %2 heads tried.")
            .arg(formatCount(std::ssize(blame->heads)), formatCount(blame->total));
    const auto weights = desk().document.mask().weights() ? tr(" That is with the original weights.") : QString();
    if (blame->damage <= 0)
        return tr("These heads do example %1 no damage.").arg(example) + weights;
    const auto culprit = desk().blame.culprit();
    const auto damage = formatDamage(blame->damage, *desk().document.info());
    const auto& first = blame->heads.front();
    const auto how = first.alone < first.repaired / 2 ? tr(" It needs the other heads off to do that.") : QString();
    return (culprit ? tr("%1 has the largest part in example %2's damage of %3.")
                              .arg(toQString(culprit->name()), example, damage) +
                          how
                    : tr("No head alone explains example %1's damage of %2.").arg(example, damage)) +
           weights;
}

} // namespace headscope
