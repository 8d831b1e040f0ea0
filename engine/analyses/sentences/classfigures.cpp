#include "engine/analyses/sentences/classfigures.h"

namespace headscope {
namespace {

struct ClassCounts {
    double gold = 0;
    double predicted = 0;
    double correct = 0;
};

double percent(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

std::vector<ClassCounts> countsOf(const SentenceTable& table, SentenceSide SentenceRow::*side) {
    std::vector<ClassCounts> counts(table.info().labels.size());
    for (int example = 0; example < table.size(); ++example) {
        const auto* row = table.row(example);
        if (!row)
            continue;
        const int label = (row->*side).label;
        ++counts.at(label).predicted;
        if (row->gold) {
            ++counts.at(*row->gold).gold;
            counts.at(label).correct += label == *row->gold ? 1 : 0;
        }
    }
    return counts;
}

using Figure = double (*)(const ClassCounts&);

ClassColumn withValues(ClassColumn column, const std::vector<ClassCounts>& classes, Figure figure) {
    column.values.reserve(classes.size());
    for (const auto& counts : classes)
        column.values.push_back(figure(counts));
    return column;
}

} // namespace

std::vector<ClassColumn> classFiguresOf(const SentenceTable& table) {
    if (table.size() == 0 || !table.info().task->classifies)
        return {};
    const auto before = countsOf(table, &SentenceRow::before);
    const auto after = countsOf(table, &SentenceRow::after);
    std::vector<ClassColumn> columns;
    const auto add = [&](const std::string& name, const std::string& title, bool isCount, Figure figure) {
        columns.push_back(
            withValues({name + "_before", table.compares() ? title + " before" : title, isCount}, before, figure));
        if (table.compares())
            columns.push_back(withValues({name + "_after", title + " after", isCount}, after, figure));
    };
    if (table.info().hasAnswers) {
        columns.push_back(
            withValues({"support", "Support", true}, before, [](const ClassCounts& of) { return of.gold; }));
        add("precision", "Precision", false, [](const ClassCounts& of) { return percent(of.correct, of.predicted); });
        add("recall", "Recall", false, [](const ClassCounts& of) { return percent(of.correct, of.gold); });
        add("f1", "F1", false, [](const ClassCounts& of) { return percent(2 * of.correct, of.gold + of.predicted); });
    }
    add("predicted", "Predicted", true, [](const ClassCounts& of) { return of.predicted; });
    return columns;
}

CsvTable classCsvOf(const SentenceTable& table) {
    const auto columns = classFiguresOf(table);
    const auto& labels = table.info().labels;
    CsvTable rows(labels.size() + 1);
    rows.front().emplace_back("class");
    for (const auto& column : columns)
        rows.front().emplace_back(column.name);
    rows.front().insert(rows.front().end(), {"examples_done", "examples"});
    for (std::size_t label = 0; label < labels.size(); ++label) {
        auto& cells = rows[label + 1];
        cells.emplace_back(labels[label]);
        for (const auto& column : columns)
            cells.push_back(column.isCount ? CsvCell(static_cast<int>(column.values[label]))
                                           : CsvCell(column.values[label]));
        cells.insert(cells.end(), {table.done(), table.size()});
    }
    return rows;
}

} // namespace headscope
