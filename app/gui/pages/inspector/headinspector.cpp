#include "app/gui/pages/inspector/headinspector.h"

#include "app/gui/controls/headtext.h"
#include "app/gui/pages/inspector/attentionglimpse.h"
#include "engine/analyses/headpage/headpage.h"
#include "widgets/estimatetext.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QToolButton>

namespace headscope {
namespace {

constexpr int listedExamples = 3;

/// From 1.
int rankAmong(const HeadScores& scores, double value) {
    return 1 + static_cast<int>(
                   std::ranges::count_if(scores.values(), [value](const auto& entry) { return entry.second > value; }));
}

} // namespace

HeadInspector::HeadInspector(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_name(lineLabel("inspectedHead", Tone::Plain, typeScale::title)),
      m_switch(pushButton("switchHead", tr("Switch off"))), m_lock(quietButton("lockHead", tr("Lock"), "lock")),
      m_rank(lineLabel("headRank", Tone::Muted)), m_openPage(quietButton("openHeadPage", tr("Open its page"))),
      m_guess(lineLabel("headGuess")), m_measured(lineLabel("headMeasured")), m_roles(lineLabel("headRoles")),
      m_openAttention(quietButton("openAttention", tr("Enlarge"))), m_attention(new AttentionGlimpse),
      m_hurt(new QListWidget) {
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(createHeading());
    layout->addWidget(m_rank);
    m_openPage->setToolTip(tr("The texts that excite this head most, its scores and edges, and your note"));
    connect(m_openPage, &QToolButton::clicked, this, [&desk] {
        HeadPageAnalysis page;
        page.subject = desk.document.subject();
        page.heads = {desk.focus.inspectedHead()};
        desk.focus.pose(page);
    });
    layout->addLayout(createFacts());
    layout->addWidget(m_openPage, 0, Qt::AlignRight);
    m_evidence = createEvidence();
    layout->addWidget(m_evidence, 1);
    layout->addStretch();
    connect(&desk.focus, &Focus::inspectedHeadChanged, this, &HeadInspector::refreshIfVisible);
    connect(&desk.glimpse, &HeadGlimpse::changed, this, &HeadInspector::refreshIfVisible);
    for (const auto signal : {&Document::maskChanged, &Document::locksChanged})
        connect(&desk.document, signal, this, &HeadInspector::refreshIfVisible);
    connect(&desk.scores, &LiveScores::changed, this, &HeadInspector::refreshSoon);
    connect(&desk.effects, &HeadEffects::changed, this, &HeadInspector::refreshSoon);
}

QLayout* HeadInspector::createHeading() {
    m_switch->setFixedWidth(m_switch->sizeHint().width());
    m_lock->setCheckable(true);
    m_lock->setToolButtonStyle(Qt::ToolButtonIconOnly);
    m_lock->setToolTip(tr("Lock this head, so that shrinking keeps it (L)"));
    connect(m_switch, &QPushButton::clicked, this,
            [this] { desk().document.toggleHeads({desk().focus.inspectedHead()}); });
    connect(m_lock, &QToolButton::clicked, this,
            [this] { desk().document.toggleLocks({desk().focus.inspectedHead()}); });
    auto* row = new QHBoxLayout;
    row->setSpacing(spacing::tight);
    row->addWidget(m_name, 1);
    row->addWidget(m_switch);
    row->addWidget(m_lock);
    return row;
}

QLayout* HeadInspector::createFacts() {
    auto* grid = new QGridLayout;
    grid->setVerticalSpacing(0);
    grid->setColumnStretch(1, 1);
    const auto add = [grid](const QString& title, QLabel* value, const QString& explanation) {
        auto* label = plainLabel(title, Tone::Muted);
        label->setToolTip(explanation);
        value->setAlignment(Qt::AlignRight);
        const int row = grid->count() / 2;
        grid->addWidget(label, row, 0);
        grid->addWidget(value, row, 1);
    };
    for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
        m_scores[kind] = lineLabel(("head " + std::string(scoreName(kind))).c_str());
        add(toQString(scoreTitle(kind)), m_scores[kind], explanationOf(kind));
    }
    add(tr("If off, guessed"), m_guess, tr("The change with only this head off, to first order from the gradient"));
    add(tr("If off, measured"), m_measured,
        tr("The change with only this head off. Measure all, on the Heads page, finds it."));
    add(tr("Roles"), m_roles, tr("What the head does. Filter the list of heads by a role to find out."));
    return grid;
}

QWidget* HeadInspector::createEvidence() {
    m_openAttention->setToolTip(tr("Show this head's attention on the page Try it"));
    connect(m_openAttention, &QToolButton::clicked, this,
            [this] { desk().focus.showExample(desk().focus.currentExample()); });
    m_hurt->setObjectName("hurtExamples");
    m_hurt->setAccessibleName(tr("The examples that need this head most"));
    m_hurt->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_hurt->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_hurt->setFixedHeight(listedExamples * (fontMetrics().height() + spacing::tight) + spacing::tight);
    connect(m_hurt, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item)
            desk().focus.setCurrentExample(item->data(Qt::UserRole).toInt());
    });
    connect(m_hurt, &QListWidget::itemActivated, m_openAttention, &QToolButton::click);
    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel(tr("Attention")), 1);
    heading->addWidget(m_openAttention);
    auto* hurtTitle = headingLabel(tr("Examples that miss it most"));
    hurtTitle->setToolTip(tr("Of a sample of up to %1 examples, with only this head off").arg(HeadGlimpse::sample));
    auto* evidence = new QWidget;
    auto* layout = columnIn(evidence, spacing::tight);
    layout->addLayout(heading);
    layout->addWidget(m_attention, 1);
    layout->addWidget(hurtTitle);
    layout->addWidget(m_hurt);
    return evidence;
}

void HeadInspector::showEvent(QShowEvent* event) {
    desk().glimpse.setWatched(true);
    LazyView::showEvent(event);
}

void HeadInspector::refresh() {
    const auto head = desk().focus.inspectedHead();
    const auto& document = desk().document;
    const bool exists = document.info()->layout.contains(head);
    m_name->setText(exists ? toQString(head.name()) : tr("No head"));
    m_switch->setText(document.mask().isOff(head) ? tr("Switch on") : tr("Switch off"));
    m_lock->setChecked(study().locked.contains(head));
    m_switch->setEnabled(exists);
    m_lock->setEnabled(exists);
    m_openPage->setEnabled(exists && document.hasData());
    m_evidence->setVisible(exists && document.hasData());
    showScores(head);
    showEffect(head);
    if (!exists || !document.hasData())
        return;
    showAttention(head);
    showHurtExamples(head);
}

void HeadInspector::showScores(HeadId head) {
    m_rank->setText(desk().document.hasData() ? tr("Not ranked") : tr("Scores need a test set."));
    for (const auto& [kind, label] : m_scores) {
        const auto* map = desk().scores.map(kind);
        const auto score = map ? map->raw.at(head) : std::nullopt;
        const QString roughly = map && map->isComplete() ? "" : "≈ ";
        label->setText(score ? roughly + formatScore(*score) : "–");
        if (score && kind == ScoreKind::Importance)
            m_rank->setText(tr("Rank %1%2 of %3 by importance")
                                .arg(roughly, formatCount(rankAmong(map->raw, *score)),
                                     formatCount(std::ssize(map->raw.values()))));
    }
    const auto* roles = desk().effects.roles();
    m_roles->setText(!roles ? "–" : roles->contains(head) ? describeRoles(roles->at(head)) : tr("None found"));
}

void HeadInspector::showEffect(HeadId head) {
    const auto spell = [head](const Effects& effects) {
        const auto change = effects.changes.at(head);
        return change ? briefNameOf(effects.metric) + ' ' + formatEffect(*change) : "–";
    };
    const auto& measured = desk().effects.measured();
    m_guess->setText(spell(desk().effects.guessed()));
    m_measured->setText(spell(measured));
    const auto found = measured.estimates.find(head);
    const bool isMeasured = found != measured.estimates.end();
    setTone(m_measured, isMeasured && measured.significant.contains(head) ? toneOfChange(found->second) : Tone::Plain);
    m_measured->setToolTip(isMeasured
                               ? tr("%1, with its 95% interval: %2\nOn %3")
                                     .arg(changeTitle(measured.metric), describeChange(found->second), measured.basis)
                               : QString());
    // The list ranks by importance too, until every head is measured.
    if (!isMeasured || measured.extent.done < measured.extent.total)
        return;
    HeadScores harms;
    for (const auto& [other, estimate] : measured.estimates)
        harms.set(other, measured.harmOf(other).value_or(0));
    m_rank->setText(
        tr("Rank %1 of %2 by measured harm")
            .arg(formatCount(rankAmong(harms, *harms.at(head))), formatCount(std::ssize(measured.estimates))));
}

void HeadInspector::showAttention(HeadId head) {
    const auto* inspection = desk().glimpse.inspection();
    const auto basis = tr("Example %1, all heads on.").arg(formatCount(desk().focus.currentExample() + 1));
    if (inspection)
        m_attention->setAttention(gridOf(*inspection, head, {}), basis);
    else
        m_attention->setAttention(
            {}, basis + ' ' +
                    (desk().glimpse.lacksAttention() ? tr("Press Enlarge to run it.") : tr("Waiting for the model…")));
}

void HeadInspector::showHurtExamples(HeadId head) {
    const QSignalBlocker notTheUser(m_hurt);
    const auto* hurt = desk().glimpse.hurtBy(head);
    const int count = hurt ? std::min(listedExamples, static_cast<int>(hurt->size())) : 0;
    while (m_hurt->count() < listedExamples)
        (new QListWidgetItem(m_hurt))->setSizeHint({0, fontMetrics().height() + spacing::tight});
    m_hurt->setCurrentRow(-1);
    for (int row = 0; row < listedExamples; ++row) {
        auto* item = m_hurt->item(row);
        item->setFlags(row < count ? Qt::ItemIsEnabled | Qt::ItemIsSelectable : Qt::ItemFlags());
        item->setText({});
        item->setToolTip({});
        if (row >= count)
            continue;
        constexpr int longestText = 300;
        const auto& [example, harm] = hurt->at(row);
        const auto text = toQString(desk().document.info()->examples[example].text).left(longestText).simplified();
        item->setText(QString("#%1 %2").arg(QString::number(example + 1), text));
        item->setData(Qt::UserRole, example);
        item->setToolTip(
            "<p>" +
            tr("%1<br>The %2 worsens by %3.")
                .arg(text.toHtmlEscaped(), nameInSentence(desk().effects.measured().metric), shortNumber(harm)) +
            "</p>");
        if (example == desk().focus.currentExample())
            m_hurt->setCurrentRow(row);
    }
    const auto& glimpse = desk().glimpse;
    const bool isDue = head == desk().focus.currentHead() && !desk().activities.isHeldBack();
    if (count == 0)
        m_hurt->item(0)->setText(hurt                      ? tr("No example gets worse.")
                                 : glimpse.lacksExamples() ? tr("They could not be compared.")
                                 : !isDue                  ? tr("Rest on a head to find out.")
                                 : glimpse.isComparing()   ? tr("Comparing examples…")
                                                           : tr("Found when other work is done…"));
}

} // namespace headscope
