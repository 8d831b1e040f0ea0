#pragma once

#include "engine/core/circuits/circuit.h"
#include "engine/core/circuits/pictures.h"
#include "engine/core/csv.h"
#include "engine/core/headscores.h"

#include <variant>

namespace headscope {

/// What a result shows to people. The terminal, the window and the report each draw these in their own way.

struct HeadMap {
    HeadScores values;
    HeadLayout layout;
    HeadMask mask;
    /// What the values are.
    std::string scale;
    /// Zero is then the middle of the colours.
    bool isSigned = false;
    /// A character or two after a head's value.
    std::map<HeadId, std::string> marks;
};

struct EstimateRows {
    struct Row {
        std::string name;
        int examples = 0;
        std::optional<Estimate> estimate;
        bool standsOut = false;
    };

    /// What the rows are.
    std::string heading;
    std::vector<Row> rows;
    /// Otherwise there is no baseline to speak of.
    bool compares = true;

    /// A row for each of an evaluation's metrics.
    static EstimateRows byMetric(const std::vector<Estimate>& estimates, int examples, bool compares = true);
    CsvTable cells() const;
};

/// A terminal leaves it out.
struct Chart {
    struct Point {
        double x = 0;
        double y = 0;
        std::optional<Interval> range;
    };
    struct Series {
        std::string name;
        std::vector<Point> points;
    };

    std::string xTitle;
    std::string yTitle;
    std::vector<Series> series;
    bool isXLogarithmic = false;
};

struct View {
    std::string title;
    std::variant<HeadMap, EstimateRows, Chart, CsvTable, Grid, Bars, Circuit, Excerpts> content;
    /// The window shows those of one tab at a time.
    std::string tab;
    /// Its own, if the result's table lacks them.
    std::optional<CsvTable> numbers;
};

/// For a terminal.
std::string toText(const View& view);
/// A text must not break the layout, nor send the terminal commands.
std::string oneLine(std::string text);

} // namespace headscope
