#pragma once

#include "engine/core/csv.h"
#include "engine/core/inspection.h"

namespace headscope {

struct GridOptions {
    /// Sums over a key's pieces and averages over a query's, so that rows still sum to 1 (Clark et al. 2019).
    bool mergesWords = false;
    /// Leaves out special tokens and the task prefix. What remains is not renormalised.
    bool hidesSpecial = false;

    bool operator==(const GridOptions&) const = default;
};

/// One head's attention as it is shown. Its rows and columns are words, or tokens taken as words of one piece.
struct AttentionGrid {
    std::vector<Word> queries;
    std::vector<Word> keys;
    AttentionMap map;

    bool isEmpty() const { return queries.empty() || keys.empty(); }
};

/// The rows or columns that these tokens get.
std::vector<Word> axisOf(const std::vector<std::string>& tokens, const std::vector<Word>& words, GridOptions options);
/// Empty for a head that the record lacks.
AttentionGrid gridOf(const AttentionRecord& record, HeadId head, GridOptions options);
/// After minus before. Nothing unless both have the same rows and columns.
std::optional<AttentionGrid> differenceOf(const AttentionGrid& after, const AttentionGrid& before);
float largestMagnitude(const AttentionMap& map);
/// The mean weight that a shown query gives to keys that are hidden.
double hiddenShare(const AttentionGrid& grid);

/// Rows and columns of a map.
struct MapPart {
    int firstQuery = 0;
    int queries = 0;
    int firstKey = 0;
    int keys = 0;
};

/// That part in at most so many rows and columns. Each cell keeps the weight of the largest magnitude among those that
/// it covers, so that a line one token wide survives.
AttentionMap pooled(const AttentionMap& map, MapPart part, int mostQueries, int mostKeys);
/// The whole grid, pooled. A row or column that covers several is named after the first and the last.
AttentionGrid coarsened(const AttentionGrid& grid, int mostCells);

CsvRow attentionColumns();
/// A row for each cell. `model` says whose weights they are: "before", "after" or "difference".
void appendAttentionRows(CsvTable& table, HeadId head, std::string_view model, const AttentionGrid& grid);

} // namespace headscope
