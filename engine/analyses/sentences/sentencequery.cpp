#include "engine/analyses/sentences/sentencequery.h"

#include "engine/core/folding.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

bool passes(const SentenceRow* row, SentenceFilter filter) {
    switch (filter) {
    case SentenceFilter::Changed: return row && row->flip != Flip::None;
    case SentenceFilter::RightToWrong: return row && row->flip == Flip::RightToWrong;
    case SentenceFilter::WrongToRight: return row && row->flip == Flip::WrongToRight;
    case SentenceFilter::Wrong: return row && !row->after.isRight.value_or(true);
    case SentenceFilter::All: break;
    }
    return true;
}

bool mentions(const SentenceTable& table, int example, const std::string& foldedPart) {
    return std::ranges::any_of(table.columns(), [&](const SentenceColumn& column) {
        return !column.decimals && column.field != SentenceField::Flip &&
               holds(folded(table.text(example, column.field)), foldedPart);
    });
}

template <typename Key, typename KeyOf>
std::vector<int> sortedBy(KeyOf keyOf, const std::vector<int>& examples, const SentenceTable& table,
                          bool isDescending) {
    std::vector<std::pair<Key, int>> keyed;
    std::vector<int> blank, pending;
    for (const int example : examples) {
        if (std::optional<Key> key = keyOf(example))
            keyed.emplace_back(std::move(*key), example);
        else
            (table.row(example) ? blank : pending).push_back(example);
    }
    std::ranges::stable_sort(keyed, [isDescending](const auto& first, const auto& second) {
        return isDescending ? second.first < first.first : first.first < second.first;
    });
    std::vector<int> order(keyed.size());
    std::ranges::transform(keyed, order.begin(), &std::pair<Key, int>::second);
    order.insert(order.end(), blank.begin(), blank.end());
    order.insert(order.end(), pending.begin(), pending.end());
    return order;
}

} // namespace

std::vector<SentenceFilter> filtersFor(const SentenceTable& table) {
    using enum SentenceFilter;
    const auto damage = damageFor(table.info());
    const bool judges = damage == Damage::ProbabilityDrop || damage == Damage::LogitDifferenceDrop;
    if (!table.compares())
        return judges ? std::vector{All, Wrong} : std::vector{All};
    return judges ? std::vector{All, Changed, RightToWrong, WrongToRight, Wrong} : std::vector{All, Changed};
}

std::vector<int> arrange(const SentenceTable& table, const SentenceQuery& query, const Cancellation& cancellation) {
    const auto part = folded(query.search);
    std::vector<int> examples;
    for (int example = 0; example < table.size(); ++example) {
        cancellation.check();
        if (!query.within.empty() && !std::ranges::binary_search(query.within, example))
            continue;
        if (passes(table.row(example), query.filter) && (part.empty() || mentions(table, example, part)))
            examples.push_back(example);
    }

    const auto column = std::ranges::find(table.columns(), query.sortField, &SentenceColumn::field);
    if (column != table.columns().end() && !column->decimals) {
        const auto textOf = [&](int example) {
            cancellation.check();
            const auto text = table.text(example, query.sortField);
            return text.empty() ? std::nullopt : std::optional(folded(text));
        };
        return sortedBy<std::string>(textOf, examples, table, query.isDescending);
    }
    const auto numberOf = [&](int example) {
        const auto number = table.number(example, query.sortField);
        return number && !std::isnan(*number) ? number : std::nullopt;
    };
    return sortedBy<double>(numberOf, examples, table, query.isDescending);
}

} // namespace headscope
