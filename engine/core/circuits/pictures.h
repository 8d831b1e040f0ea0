#pragma once

#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// Values that the window and the report each draw.

/// A heatmap of anything by anything, with zero in the middle of its colours.
struct Grid {
    struct Cell {
        std::optional<double> value;
        /// Written in it where there is room.
        std::string text;
        /// What a click on it switches off, as --off spells it.
        std::string mask;
    };
    struct Row {
        std::string name;
        std::vector<Cell> cells;
    };

    std::string rowTitle;
    std::string columnTitle;
    /// What the values are.
    std::string scale;
    std::vector<std::string> columns;
    std::vector<Row> rows;

    /// If above zero, the colours end there.
    double limit = 0;

    /// The limit, or else that of the values' sizes. Above zero.
    double largest() const;
};

struct Bars {
    struct Bar {
        std::string name;
        double value = 0;
    };

    std::string scale;
    std::vector<Bar> bars;
};

/// A stretch of a text, with one head's attention in it.
struct Excerpt {
    struct Look {
        /// Indices into the queries and the keys.
        int query = 0;
        int key = 0;
        double weight = 0;
    };

    std::string heading;
    std::vector<std::string> queries;
    /// Empty if they are the queries.
    std::vector<std::string> keys;
    /// Each query's largest weights.
    std::vector<Look> looks;
    /// What it was chosen for.
    Look peak;

    const std::vector<std::string>& keyTokens() const { return keys.empty() ? queries : keys; }
    /// For each key.
    std::vector<double> weightsFrom(int query) const;
};

using Excerpts = std::vector<Excerpt>;

} // namespace headscope
