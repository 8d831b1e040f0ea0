#include "app/gui/pages/heads/headtablemodel.h"

#include "app/gui/controls/headtext.h"
#include "widgets/explanations.h"
#include "widgets/look.h"

#include <QApplication>
#include <QPalette>

namespace headscope {
namespace {

std::optional<ScoreKind> scoreIn(int column) {
    switch (column) {
    case HeadTableModel::Importance: return ScoreKind::Importance;
    case HeadTableModel::Relevance: return ScoreKind::Relevance;
    case HeadTableModel::Confidence: return ScoreKind::Confidence;
    case HeadTableModel::AttnLrp: return ScoreKind::AttnLrp;
    default: return std::nullopt;
    }
}

const BehaviourWords* behaviourIn(int column) {
    return column < HeadTableModel::FirstBehaviour
               ? nullptr
               : &wordsFor(allBehaviours.at(column - HeadTableModel::FirstBehaviour));
}

} // namespace

void HeadTableModel::refresh() {
    m_heads = m_desk.document.info()->layout.heads();
    for (int column = 0; column < ColumnCount; ++column) {
        const auto kind = scoreIn(column);
        const auto* map = kind ? m_desk.scores.map(*kind) : nullptr;
        m_values.at(column) = map ? map->raw : HeadScores();
        m_isPartial.at(column) = map && !map->isComplete();
    }
    for (const auto* found : m_desk.document.study().all<BehaviourAnalysis>())
        for (const auto behaviour : allBehaviours)
            if (!found->of(behaviour).values().empty())
                m_values.at(columnOf(behaviour)) = found->of(behaviour);
    const auto& measured = m_desk.effects.measured();
    m_effects = measured.estimates.empty() ? m_desk.effects.guessed() : measured;
    m_isPartial[Effect] =
        measured.estimates.empty() ? m_isPartial[Importance] : measured.extent.done < measured.extent.total;
    m_largestHarm = 0;
    for (const auto& [head, change] : m_effects.changes.values()) {
        m_values[Effect].set(head, *m_effects.harmOf(head));
        m_largestHarm = std::max(m_largestHarm, std::abs(change));
    }
    m_roles = m_desk.effects.roles() ? *m_desk.effects.roles() : decltype(m_roles)();
    for (const auto& [head, roles] : m_roles)
        m_values[Roles].set(head, static_cast<double>(roles.size()));
    emit headerDataChanged(Qt::Horizontal, 0, ColumnCount - 1);
    arrange();
}

void HeadTableModel::setFilter(HeadFilter filter) {
    m_filter = filter;
    arrange();
}

void HeadTableModel::sort(int column, Qt::SortOrder order) {
    m_sortedBy = static_cast<Column>(std::max(0, column));
    m_order = order;
    if (m_sortedBy != Head && m_sortedBy != Roles)
        m_rankedBy = m_sortedBy;
    arrange();
}

std::vector<HeadTableModel::Row> HeadTableModel::ranking() const {
    const auto valueOf = [&scores = m_values.at(m_rankedBy)](const Row& row) {
        const auto value = scores.at(row.head);
        return value && !std::isnan(*value) ? value : std::nullopt;
    };
    std::vector<Row> rows;
    rows.reserve(m_heads.size());
    for (const auto head : m_heads)
        rows.push_back({head});
    std::ranges::stable_sort(rows, std::greater(), valueOf);
    for (int rank = 0; auto& row : rows)
        row.rank = valueOf(row) ? ++rank : 0;
    return rows;
}

bool HeadTableModel::passes(const Row& row, int ranked) const {
    switch (m_filter.kind) {
    case HeadFilter::Kind::Top: return row.rank > 0 && row.rank <= m_filter.amount;
    case HeadFilter::Kind::BottomShare: return row.rank > ranked - ranked * m_filter.amount / 100;
    case HeadFilter::Kind::Off: return m_desk.document.mask().isOff(row.head);
    case HeadFilter::Kind::WithRole: return m_roles.contains(row.head) && m_roles.at(row.head).contains(m_filter.role);
    case HeadFilter::Kind::All: break;
    }
    return true;
}

void HeadTableModel::arrange() {
    auto rows = ranking();
    const auto ranked = static_cast<int>(std::ranges::count_if(rows, &Row::rank));
    std::erase_if(rows, [&](const Row& row) { return !passes(row, ranked); });
    if (m_sortedBy == Head)
        std::ranges::sort(rows, std::greater(), &Row::head);
    else if (m_sortedBy == Roles)
        std::ranges::stable_sort(rows, std::greater(), [this](const Row& row) { return m_values[Roles].at(row.head); });
    // Heads without a value stay last.
    if (m_order == Qt::AscendingOrder)
        std::reverse(rows.begin(), std::ranges::find_if(rows, [this](const Row& row) {
                         return m_sortedBy != Head && !m_values.at(m_sortedBy).at(row.head);
                     }));
    if (rows.size() != m_rows.size()) {
        beginResetModel();
        m_rows = std::move(rows);
        endResetModel();
    } else if (!rows.empty()) {
        m_rows = std::move(rows);
        emit dataChanged(index(0, 0), index(rowCount() - 1, ColumnCount - 1));
        emit headerDataChanged(Qt::Vertical, 0, rowCount() - 1);
    }
    emit arranged();
}

int HeadTableModel::rowOf(HeadId head) const {
    const auto row = std::ranges::find(m_rows, head, &Row::head);
    return row == m_rows.end() ? -1 : static_cast<int>(row - m_rows.begin());
}

std::optional<double> HeadTableModel::valueAt(HeadId head, int column) const {
    return (column == Effect ? m_effects.changes : m_values.at(column)).at(head);
}

QString HeadTableModel::quantityAt(int column) const {
    if (const auto kind = scoreIn(column))
        return toQString(scoreTitle(*kind));
    if (const auto* words = behaviourIn(column))
        return tr("%1 score").arg(QString(words->title).toLower());
    if (column != Effect)
        return tr("number of roles");
    return (m_effects.estimates.empty() ? tr("guessed change in %1 if off") : tr("change in %1 if off"))
        .arg(nameInSentence(m_effects.metric));
}

QString HeadTableModel::textAt(HeadId head, int column) const {
    if (column == Head)
        return toQString(head.name());
    if (column == Roles)
        return m_roles.contains(head) ? describeRoles(m_roles.at(head)) : QString();
    const auto value = valueAt(head, column);
    if (!value || column != Effect)
        return value ? formatScore(*value) : QString();
    // The same decimals in every row, and three digits for the largest.
    const double magnitude = m_largestHarm > 0 ? std::floor(std::log10(m_largestHarm)) : 0;
    return formatChange(*value, static_cast<int>(std::clamp(2 - magnitude, 0.0, 8.0)));
}

QVariant HeadTableModel::data(const QModelIndex& index, int role) const {
    const auto head = headAt(index.row());
    const int column = index.column();
    const auto palette = QApplication::palette();
    if (role == Qt::DisplayRole)
        return textAt(head, column);
    if (role == Qt::CheckStateRole && column == Head)
        return m_desk.document.mask().isOff(head) ? Qt::Unchecked : Qt::Checked;
    if (role == Qt::TextAlignmentRole)
        return ((column == Head || column == Roles ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
    if (role == Qt::ForegroundRole && m_desk.document.mask().isOff(head))
        return colourOf(Tone::Muted, palette);
    if (role == Qt::FontRole && column == Effect && m_effects.significant.contains(head)) {
        QFont bold;
        bold.setBold(true);
        return bold;
    }
    if (const auto harm = m_values[Effect].at(head);
        role == Qt::BackgroundRole && column == Effect && harm && m_largestHarm > 0)
        return blend(palette.color(QPalette::Base), *harm > 0 ? 0xD6402D : 0x3381C9,
                     static_cast<float>(0.45 * std::sqrt(std::abs(*harm) / m_largestHarm)));
    return {};
}

QString HeadTableModel::explanationAt(int column) const {
    if (const auto kind = scoreIn(column))
        return explanationOf(*kind);
    if (const auto* words = behaviourIn(column))
        return tr("%1, with all heads on").arg(words->meaning);
    if (column == Effect)
        return (m_effects.estimates.empty()
                    ? tr("The change in %1 with only this head off, guessed from the gradient. Red is worse. "
                         "Gains and losses cancel here, while Importance adds their sizes, so only measuring settles a "
                         "head.")
                    : tr("The measured change in %1 with only this head off. Red is worse, and bold is significant."))
            .arg(nameInSentence(m_effects.metric));
    return column == Head ? tr("A head is on while its box is ticked.") : tr("What the head does");
}

QVariant HeadTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical)
        return role == Qt::DisplayRole && section < rowCount() && m_rows[section].rank > 0
                   ? QVariant(m_rows[section].rank)
                   : QVariant();
    const auto effect = (m_effects.estimates.empty() ? tr("Guess if off\n(%1)") : tr("If off\n(%1)"))
                            .arg(briefNameOf(m_effects.metric));
    const QStringList titles{tr("Head"), tr("Importance"), effect,       tr("Roles"),
                             tr("LRP"),  tr("Confidence"), tr("AttnLRP")};
    switch (role) {
    case Qt::DisplayRole:
        return (isPartial(section) ? "≈ " : "") +
               (behaviourIn(section) ? QString(behaviourIn(section)->title).replace(' ', '\n') : titles.value(section));
    case Qt::ToolTipRole: return explanationAt(section);
    case Qt::InitialSortOrderRole: return section == Head ? Qt::AscendingOrder : Qt::DescendingOrder;
    default: return {};
    }
}

Qt::ItemFlags HeadTableModel::flags(const QModelIndex& index) const {
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable, index.column() == Head);
}

bool HeadTableModel::setData(const QModelIndex& index, const QVariant& /*value*/, int role) {
    if (role == Qt::CheckStateRole)
        m_desk.document.toggleHeads({headAt(index.row())});
    return role == Qt::CheckStateRole;
}

} // namespace headscope
