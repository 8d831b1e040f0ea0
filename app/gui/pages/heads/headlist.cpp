#include "app/gui/pages/heads/headlist.h"

#include "app/gui/controls/headtext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/rankplot.h"

#include <QComboBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QPushButton>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QTableView>

namespace headscope {

HeadList::HeadList(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_model(new HeadTableModel(desk, this)), m_table(new QTableView),
      m_filter(compactBox("headFilter", tr("Which heads to list and select"))),
      m_switch(pushButton("switchSelected", {})), m_status(asParagraph(plainLabel({}, Tone::Muted))),
      m_emptiness(asParagraph(plainLabel({}, Tone::Muted))), m_bars(new RankPlot(this)) {
    m_bars->hide();
    createFilter();
    createTable();
    m_switch->setFixedWidth(fontMetrics().horizontalAdvance(tr("Switch off 1,000")) + 2 * spacing::usual);
    m_switch->setToolTip(tr("Switches the selected heads. Choose a filter, or select rows."));
    m_status->setObjectName("headListStatus");
    m_status->setAlignment(Qt::AlignTop);
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_status->setFixedHeight(2 * fontMetrics().lineSpacing());
    m_emptiness->setObjectName("headListEmptiness");
    m_emptiness->setAlignment(Qt::AlignCenter);
    pageIn(m_table->viewport())->addWidget(m_emptiness);
    auto* row = new QHBoxLayout;
    row->addWidget(m_filter, 1);
    row->addWidget(m_switch);
    auto* layout = columnIn(this);
    layout->addLayout(row);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_status);

    connect(m_switch, &QPushButton::clicked, this, [&desk] {
        desk.document.toggleHeads({desk.focus.selection().begin(), desk.focus.selection().end()});
    });
    connect(m_model, &HeadTableModel::arranged, this, &HeadList::followRows);
    for (const auto signal : {&Focus::selectionChanged, &Focus::currentHeadChanged})
        connect(&desk.focus, signal, this, &HeadList::showSelection);
    connect(&desk.scores, &LiveScores::changed, this, &HeadList::refreshSoon);
    connect(&desk.effects, &HeadEffects::changed, this, &HeadList::refreshSoon);
    follow(BehaviourAnalysis::description);
    connect(&desk.document, &Document::maskChanged, this, [this] {
        m_table->viewport()->update();
        showStatus();
        if (m_model->filter().kind == HeadFilter::Kind::Off)
            refreshSoon();
    });
    connect(&desk.document, &Document::opened, this, [this] {
        m_filter->setCurrentIndex(0);
        m_model->setFilter({});
        m_wasMeasured = false;
        refresh();
        if (!m_wasMeasured)
            rankBy(HeadTableModel::Importance);
    });
}

void HeadList::createFilter() {
    using Kind = HeadFilter::Kind;
    const auto add = [this](const QString& title, HeadFilter filter) {
        m_filter->addItem(title);
        m_filters.push_back(filter);
    };
    add(tr("Filter: all heads"), {});
    for (const int count : {5, 10, 20})
        add(tr("The top %1").arg(count), {Kind::Top, count});
    for (const int percent : {20, 50})
        add(tr("The bottom %1%").arg(percent), {Kind::BottomShare, percent});
    for (const auto role : allRoles)
        add(tr("%1 heads").arg(roleTitle(role)), {Kind::WithRole, 0, role});
    for (const auto behaviour : allBehaviours)
        add(tr("Top 10 by %1").arg(QString(wordsFor(behaviour).title).toLower()),
            {.kind = Kind::Top, .amount = 10, .behaviour = behaviour});
    add(tr("Those that are off"), {Kind::Off});
    m_filter->setMaximumWidth(QWIDGETSIZE_MAX);
    m_filter->setMaxVisibleItems(m_filter->count());
    connect(m_filter, &QComboBox::activated, this, &HeadList::applyFilter);
}

void HeadList::createTable() {
    m_table->setObjectName("headTable");
    m_table->setAccessibleName(tr("Heads by rank"));
    m_table->setModel(m_model);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setTabKeyNavigation(false);
    m_table->setMouseTracking(true);
    m_table->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_table->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    m_table->setCornerButtonEnabled(false);
    m_table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + spacing::usual);
    m_table->verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    for (auto* header : {m_table->horizontalHeader(), m_table->verticalHeader()})
        header->setHighlightSections(false);
    m_table->horizontalHeader()->setSortIndicator(HeadTableModel::Importance, Qt::DescendingOrder);
    m_table->setSortingEnabled(true);
    m_table->installEventFilter(this);
    m_table->viewport()->installEventFilter(this);
    connect(m_table, &QTableView::entered, this,
            [this](const QModelIndex& index) { desk().focus.pointAt(m_model->headAt(index.row())); });
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& index) {
        if (m_isSyncing || !index.isValid())
            return;
        const QScopedValueRollback isLeading(m_isSyncing, true);
        desk().focus.setCurrentHead(m_model->headAt(index.row()));
    });
    connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (m_isSyncing)
            return;
        const QScopedValueRollback isLeading(m_isSyncing, true);
        std::set<HeadId> heads;
        for (const auto& range : m_table->selectionModel()->selection())
            for (int row = range.top(); row <= range.bottom(); ++row)
                heads.insert(m_model->headAt(row));
        desk().focus.setSelection(std::move(heads));
    });
}

bool HeadList::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_table->viewport() && event->type() == QEvent::Leave)
        desk().focus.pointAt(std::nullopt);
    if (watched == m_table->viewport() && event->type() == QEvent::Resize)
        fitColumns();
    const bool isSpace = event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Space;
    if (isSpace && m_table->currentIndex().isValid())
        desk().document.toggleHeads({m_model->headAt(m_table->currentIndex().row())});
    return isSpace;
}

void HeadList::rankBy(HeadTableModel::Column column) {
    m_table->sortByColumn(column, Qt::DescendingOrder);
}

void HeadList::applyFilter() {
    const auto filter = m_filters.at(m_filter->currentIndex());
    if (filter.kind == HeadFilter::Kind::WithRole && !desk().effects.roles() && !desk().effects.isFindingRoles())
        desk().effects.findRoles();
    if (filter.behaviour) {
        BehaviourAnalysis behaviours;
        behaviours.subject = {desk().document.workspace()};
        if (const auto* known = study().find(behaviours); !known || !known->isComplete())
            desk().runner.ask(behaviours);
        rankBy(HeadTableModel::columnOf(*filter.behaviour));
    }
    m_filtered.clear();
    desk().focus.setSelection({});
    m_model->setFilter(filter);
}

void HeadList::refresh() {
    m_model->refresh();
    const auto& extent = desk().effects.measured().extent;
    const bool isMeasured = extent.done > 0 && extent.done == extent.total;
    if (std::exchange(m_wasMeasured, isMeasured) != isMeasured)
        rankBy(isMeasured ? HeadTableModel::Effect : HeadTableModel::Importance);
}

void HeadList::followRows() {
    if (m_model->filter().kind != HeadFilter::Kind::All) {
        std::set<HeadId> listed;
        for (int row = 0; row < m_model->rowCount(); ++row)
            listed.insert(m_model->headAt(row));
        const auto before = std::exchange(m_filtered, listed);
        if (before.empty() && !listed.empty())
            desk().focus.setCurrentHead(m_model->headAt(0));
        if (before != listed)
            desk().focus.setSelection(listed);
    }
    fitColumns();
    showSelection();
}

void HeadList::showSelection() {
    showStatus();
    if (m_isSyncing)
        return;
    const QScopedValueRollback isFollowing(m_isSyncing, true);
    QItemSelection rows;
    for (int row = 0; row < m_model->rowCount(); ++row)
        if (desk().focus.selection().contains(m_model->headAt(row)))
            rows.select(m_model->index(row, 0), m_model->index(row, HeadTableModel::ColumnCount - 1));
    // The list must not move under a pointer that is reading it.
    m_table->setAutoScroll(false);
    m_table->selectionModel()->setCurrentIndex(m_model->index(m_model->rowOf(desk().focus.currentHead()), 0),
                                               QItemSelectionModel::NoUpdate);
    m_table->selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
    m_table->setAutoScroll(true);
}

void HeadList::showStatus() {
    const auto& document = desk().document;
    if (!document.info())
        return;
    const auto& selection = desk().focus.selection();
    const bool areOff = !selection.empty() && std::ranges::includes(document.mask().offHeads(), selection);
    m_switch->setText(((areOff ? tr("Switch on %1") : tr("Switch off %1"))
                           .arg(selection.empty() ? QString() : formatCount(std::ssize(selection))))
                          .trimmed());
    m_switch->setEnabled(!selection.empty());
    const int column = m_model->rankedBy();
    m_emptiness->setText(m_model->rowCount() == 0 ? explainEmptiness() : QString());
    m_emptiness->setVisible(m_model->rowCount() == 0);
    if (m_model->rowCount() == 0)
        m_status->clear();
    else if (m_model->filter().kind == HeadFilter::Kind::WithRole)
        m_status->setText(explanationOf(m_model->filter().role) + tr(" A badge opens the evidence."));
    else if (!m_model->hasValues(column))
        m_status->setText(document.hasData() ? tr("Not ranked yet.") : tr("Ranking needs a test set."));
    else if (m_model->isPartial(column))
        m_status->setText(tr("The scores are partial, so this order may still change."));
    else
        m_status->setText(tr("Ranked by %1. Click a heading for another order.").arg(m_model->quantityAt(column)));
    setTone(m_status, m_model->isPartial(column) ? Tone::Caution : Tone::Muted);
}

QString HeadList::explainEmptiness() const {
    const auto& filter = m_model->filter();
    if (const auto* found = study().latest<BehaviourAnalysis>(); filter.behaviour)
        return !desk().runner.queueOf(BehaviourAnalysis::description).empty() ? tr("Scoring the heads' behaviours…")
               : found && found->isComplete()                                 ? toQString(found->notes.back())
                                                                              : tr("Stopped. Choose the filter again.");
    if (filter.kind != HeadFilter::Kind::WithRole)
        return filter.kind == HeadFilter::Kind::Off ? tr("No head is off.") : tr("Not ranked yet.");
    if (desk().effects.isFindingRoles())
        return tr("Testing what each head does. They appear here once that has ended.");
    if (filter.role == Role::Syntactic)
        return tr("None found. This test needs parsed sentences: give them in the Lab, under Roles.");
    return desk().effects.roles() ? tr("No head has this role.") : tr("Stopped. Choose the filter again.");
}

/// Shows the columns that fit whole, and first of all those that explain the order and the filter.
void HeadList::fitColumns() {
    using enum HeadTableModel::Column;
    QString longestName;
    for (int row = 0; row < m_model->rowCount(); ++row)
        if (const auto name = toQString(m_model->headAt(row).name()); name.size() > longestName.size())
            longestName = name;
    const auto widthOf = [&](int column) {
        const auto heading = m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
        const int room =
            column == Head || column == m_model->rankedBy() ? spacing::wide + spacing::usual : spacing::usual;
        return room + fontMetrics().size(0, column == Head ? longestName + ' ' : heading + "\n−0.000000").width();
    };
    const auto explained = m_model->filter().kind == HeadFilter::Kind::WithRole ? Roles : Head;
    std::set<int> shown;
    int left = m_table->viewport()->width();
    std::vector columns{Head,  m_model->rankedBy(), explained,  Effect, Importance,
                        Roles, Relevance,           Confidence, AttnLrp};
    std::ranges::transform(allBehaviours, std::back_inserter(columns), HeadTableModel::columnOf);
    for (const int column : columns)
        if ((m_model->hasValues(column) || column == m_model->rankedBy()) &&
            (shown.size() < 2 || widthOf(column) <= left) && shown.insert(column).second)
            left -= widthOf(column);
    for (int column = 0; column < ColumnCount; ++column) {
        m_table->setColumnHidden(column, !shown.contains(column));
        if (shown.contains(column))
            m_table->setColumnWidth(column, widthOf(column) + left / static_cast<int>(shown.size()));
    }
}

Figure HeadList::figure() const {
    constexpr int mostBars = 20, barHeight = 18, axisHeight = 60;
    const int column = m_model->rankedBy();
    RankPlot::Bars bars;
    for (int row = 0; row < m_model->rowCount() && std::ssize(bars) < mostBars; ++row)
        if (const auto value = m_model->valueAt(m_model->headAt(row), column))
            bars.emplace_back(toQString(m_model->headAt(row).name()), *value);
    m_bars->setBars(bars, m_model->quantityAt(column));
    auto figure = bars.empty() ? Figure() : m_bars->figure();
    figure.name = "heads";
    figure.title = tr("Heads by rank");
    figure.caption =
        tr("%1. %2 of its %3 heads, by %4.")
            .arg(describeSubject(*desk().document.info()), formatCount(std::ssize(bars)),
                 formatCount(std::ssize(desk().document.info()->layout.heads())), m_model->quantityAt(column));
    figure.size.setHeight(static_cast<int>(bars.size()) * barHeight + axisHeight);
    // Its numbers have every column.
    for (int other = 0; other < HeadTableModel::ColumnCount; ++other)
        if (m_model->isPartial(other) && other != HeadTableModel::Effect)
            figure.caveat = tr("Some scores are partial");
    if (column == HeadTableModel::Effect && m_model->isPartial(column))
        figure.caveat = tr("Not every head is measured");
    figure.numbers = [this] { return numbers(); };
    return figure;
}

CsvTable HeadList::numbers() const {
    const auto& measured = desk().effects.measured();
    const auto guessed = desk().effects.guessed();
    CsvTable table{headColumns({"rank", "off", "guessed_" + std::string(metricName(guessed.metric)),
                                "measured_" + std::string(metricName(measured.metric))})};
    for (const auto kind : allScoreKinds)
        table.front().emplace_back(std::string(scoreName(kind)));
    for (const auto behaviour : allBehaviours)
        table.front().emplace_back(wordsFor(behaviour).name);
    for (int row = 0; row < m_model->rowCount(); ++row) {
        const auto head = m_model->headAt(row);
        const auto rank = m_model->headerData(row, Qt::Vertical, Qt::DisplayRole);
        auto& cells = table.emplace_back(headRow(head, {rank.isValid() ? std::optional(rank.toDouble()) : std::nullopt,
                                                        desk().document.mask().isOff(head) ? 1 : 0,
                                                        guessed.changes.at(head), measured.changes.at(head)}));
        for (const auto kind : allScoreKinds)
            cells.emplace_back(desk().scores.map(kind) ? desk().scores.map(kind)->raw.at(head) : std::nullopt);
        for (const auto behaviour : allBehaviours)
            cells.emplace_back(m_model->valueAt(head, HeadTableModel::columnOf(behaviour)));
    }
    return table;
}

} // namespace headscope
