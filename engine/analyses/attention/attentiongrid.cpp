#include "engine/analyses/attention/attentiongrid.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headscope {
namespace {

AttentionMap regrouped(const AttentionMap& map, const std::vector<Word>& queries, const std::vector<Word>& keys) {
    if (std::ssize(queries) == map.queries && std::ssize(keys) == map.keys)
        return map;
    std::vector<float> weights;
    weights.reserve(queries.size() * keys.size());
    std::vector<float> sums;
    for (const auto& query : queries) {
        sums.assign(map.keys, 0);
        for (int piece = 0; piece < query.tokens; ++piece)
            std::ranges::transform(sums, map.row(query.firstToken + piece), sums.begin(), std::plus());
        for (const auto& key : keys) {
            const auto first = sums.begin() + key.firstToken;
            weights.push_back(std::accumulate(first, first + key.tokens, 0.0F) / static_cast<float>(query.tokens));
        }
    }
    return {static_cast<int>(queries.size()), static_cast<int>(keys.size()), std::move(weights)};
}

float stronger(float first, float second) {
    return std::abs(second) > std::abs(first) ? second : first;
}

/// The first of the tokens that a cell covers.
int edge(int cell, int cells, int tokens) {
    return static_cast<int>(std::int64_t{cell} * tokens / cells);
}

std::vector<Word> coarsened(const std::vector<Word>& axis, int cells) {
    std::vector<Word> groups;
    groups.reserve(cells);
    for (int cell = 0; cell < cells; ++cell) {
        const auto& first = axis[edge(cell, cells, static_cast<int>(axis.size()))];
        const auto& last = axis[edge(cell + 1, cells, static_cast<int>(axis.size())) - 1];
        groups.push_back({&first == &last ? first.text : first.text + " … " + last.text, first.firstToken,
                          last.firstToken + last.tokens - first.firstToken});
    }
    return groups;
}

} // namespace

std::vector<Word> axisOf(const std::vector<std::string>& tokens, const std::vector<Word>& words, GridOptions options) {
    std::vector<Word> axis;
    axis.reserve(tokens.size());
    for (const auto& word : words) {
        if (options.hidesSpecial && !word.isContent)
            continue;
        if (options.mergesWords) {
            axis.push_back(word);
            continue;
        }
        for (int token = word.firstToken; token < word.firstToken + word.tokens; ++token)
            axis.push_back({tokens.at(token), token, 1, word.isContent});
    }
    return axis;
}

AttentionGrid gridOf(const AttentionRecord& record, HeadId head, GridOptions options) {
    const auto map = record.attention.find(head);
    if (map == record.attention.end())
        return {};
    const auto kind = head.layer.kind;
    AttentionGrid grid{axisOf(record.queryTokens(kind), record.queryWords(kind), options),
                       axisOf(record.keyTokens(kind), record.keyWords(kind), options)};
    grid.map = regrouped(map->second, grid.queries, grid.keys);
    return grid;
}

std::optional<AttentionGrid> differenceOf(const AttentionGrid& after, const AttentionGrid& before) {
    if (after.queries != before.queries || after.keys != before.keys)
        return std::nullopt;
    std::vector<float> changes(after.map.weights().size());
    std::ranges::transform(after.map.weights(), before.map.weights(), changes.begin(), std::minus());
    return AttentionGrid{after.queries, after.keys, {after.map.queries, after.map.keys, std::move(changes)}};
}

float largestMagnitude(const AttentionMap& map) {
    float largest = 0;
    for (const float weight : map.weights())
        largest = std::max(largest, std::abs(weight));
    return largest;
}

double hiddenShare(const AttentionGrid& grid) {
    const auto weights = grid.map.weights();
    const double shown = std::accumulate(weights.begin(), weights.end(), 0.0) / std::max(grid.map.queries, 1);
    return std::max(0.0, 1 - shown);
}

AttentionMap pooled(const AttentionMap& map, MapPart part, int mostQueries, int mostKeys) {
    const int queries = std::min(part.queries, mostQueries);
    const int keys = std::min(part.keys, mostKeys);
    if (queries <= 0 || keys <= 0)
        return {};
    std::vector<float> weights;
    weights.reserve(static_cast<std::size_t>(queries) * keys);
    std::vector<float> strongest;
    for (int row = 0; row < queries; ++row) {
        strongest.assign(part.keys, 0);
        for (int query = edge(row, queries, part.queries); query < edge(row + 1, queries, part.queries); ++query) {
            const float* source = &map.row(part.firstQuery + query)[part.firstKey];
            for (int key = 0; key < part.keys; ++key)
                strongest[key] = stronger(strongest[key], source[key]);
        }
        for (int column = 0, first = 0; column < keys; ++column) {
            const int end = edge(column + 1, keys, part.keys);
            weights.push_back(std::accumulate(strongest.begin() + first, strongest.begin() + end, 0.0F, stronger));
            first = end;
        }
    }
    return {queries, keys, std::move(weights)};
}

AttentionGrid coarsened(const AttentionGrid& grid, int mostCells) {
    const auto map = pooled(grid.map, {0, grid.map.queries, 0, grid.map.keys}, mostCells, mostCells);
    return {coarsened(grid.queries, map.queries), coarsened(grid.keys, map.keys), map};
}

CsvRow attentionColumns() {
    return headColumns({"model", "query_position", "query", "key_position", "key", "weight"});
}

void appendAttentionRows(CsvTable& table, HeadId head, std::string_view model, const AttentionGrid& grid) {
    for (int query = 0; query < grid.map.queries; ++query) {
        const auto& from = grid.queries[query];
        for (int key = 0; key < grid.map.keys; ++key) {
            const auto& to = grid.keys[key];
            const double weight = grid.map.at(query, key);
            table.push_back(headRow(head, {model, from.firstToken, from.text, to.firstToken, to.text, weight}));
        }
    }
}

} // namespace headscope
