#include "engine/data/dataset.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/core/wording.h"
#include "engine/core/workspaceinfo.h"
#include "engine/data/datafile.h"
#include "engine/data/examples.h"
#include "engine/data/formats/printedlists.h"
#include "engine/data/layouts/shots.h"
#include "engine/data/otherformats.h"
#include "engine/data/othertasks.h"

#include <algorithm>
#include <set>

namespace headscope {
namespace {

void requireRows(const Table& table) {
    if (table.rowCount() == 0 || table.columns.empty())
        throw InputError(table.path.string(),
                         table.columns.empty() || !table.isPositional ? " is empty" : " has a header but no example",
                         ". Put one example in each row.");
}

void addParallelText(Dataset& dataset, const Table& sources, const DataOptions& options) {
    requireRows(sources);
    auto& examples = dataset.examples;
    const std::size_t wanted = options.limit > 0 ? options.limit : sources.rowCount();
    examples.resize(std::min(wanted, sources.rowCount()));
    for (std::size_t row = 0; row < examples.size(); ++row)
        examples[row] = {.text = std::string(sources.cell(row, 0)), .line = sources.line(row)};
    for (const auto& references : readReferences(sources, options))
        for (std::size_t row = 0; row < examples.size(); ++row)
            std::ranges::move(references.values(row, 0), std::back_inserter(examples[row].references));
}

void requireOptionsOfTask(const DataOptions& options, Task task) {
    if (!task->hasReferences && !task->predictsOwnText() && !options.references.empty())
        throw InputError("This model is ", task->modelName,
                         ", so it takes no reference file (--ref). Give it a table with ",
                         task->tags ? "the columns 'tokens' and 'tags'." : "the columns 'text' and 'label'.");
    if (task->predictsOwnText() && (!options.references.empty() || !options.labelColumn.empty()))
        throw InputError("A language model predicts the text itself. Leave out the ",
                         options.references.empty() ? "label column (--label-column)." : "reference file (--ref).",
                         " Prompt contrasts have a right and a wrong answer (--right-column, --wrong-column).");
    if (!task->predictsOwnText() && !(options.rightColumn + options.wrongColumn + options.corruptedColumn).empty())
        throw InputError("Only a language model takes prompt contrasts. Leave out their columns (--right-column, ",
                         "--wrong-column, --corrupted-column).");
    if (!task->takesPairs && !options.pairColumn.empty())
        throw InputError("Only a classifier, a reranker or an embedder takes pairs of texts. Leave out the pair column "
                         "(--pair-column).");
}

/// Keeps what it has found out when a later step fails, for the preview.
class DatasetReader {
public:
    DatasetReader(const DataOptions& options, Task task, std::vector<std::string> outputs = {})
        : m_options(options), m_task(task), m_outputs(std::move(outputs)) {}

    void read(const Downloading& downloading) {
        readDataFile(file, m_options, m_task, dataset.notes, downloading);
        if (!m_options.isTakenAsIs && (m_task->predictsNextToken || m_task->makesNumbers() || m_task->tags))
            expandPrintedLists(file.table);
        const auto& table = file.table;
        const bool isPlainText = file.isPlainText;
        dataset.task = m_task;
        if (table.rowCount() > 0)
            layout = findLayout({table, m_options, m_task, dataset.notes});
        if (!takesShots() && m_options.shots > 0 && !m_options.hasInheritedTask)
            dataset.notes.push_back(concat("Solved questions (--shots) go only before multiple-choice ones or last "
                                           "words, so they play no part in ",
                                           m_options.path.filename().string(), "."));
        if (m_options.shots == 0 && !m_options.shotsFrom.empty())
            throw InputError("Say how many solved questions to take from that file (--shots).");
        if (layout)
            return readLayout(downloading);
        requireOptionsOfTask(m_options, m_task);
        requireRows(table);
        if (!m_options.references.empty() && !isPlainText)
            throw InputError(m_options.path.string(), " is a table, so its references belong in its 'target' column. ",
                             "A reference file (--ref) goes with plain text.");
        if (!m_options.references.empty() && !m_options.ignoresAnswers) {
            addParallelText(dataset, table, m_options);
            return;
        }
        if (isPlainText && m_task->hasLabels && !m_options.ignoresAnswers)
            requireNoLabelsInLines(table);
        if (isPlainText && m_task->predictsOwnText() && !m_options.ignoresAnswers && !m_options.isTakenAsIs)
            refuseTableAsText(table);
        if (m_options.textColumn.empty() && !m_options.isTakenAsIs)
            refuseOtherTasks(table, m_options, m_task);
        m_finder.emplace(table, m_options, m_task).find(dataset.notes);
        auto used = m_finder->columns();
        used.outputs = m_outputs;
        if (!m_task->predictsOwnText() && !holdsAnswers(table, used, m_options, m_task)) {
            if (!m_options.ignoresAnswers)
                m_finder->requireNoOtherAnswers();
            dataset.hasAnswers = false;
            dataset.notes.push_back(whyNoAnswers(isPlainText) + ", so figures compare with the original model.");
            used.answers.clear();
        }
        addExamples(dataset, table, used, m_options, m_task);
    }

    Columns columns() const {
        if (m_finder)
            return m_finder->columns();
        return file.table.columns.size() == 1 ? Columns{.text = 0} : Columns{};
    }

    /// As in "Measures Accuracy and Loss (classification) on 872 examples, from 'sentence' and 'label'."
    std::string summary() const {
        auto used = layout ? layout->columns : columns().answers;
        for (const auto column : layout ? Places() : Places{columns().wrong, columns().pair, columns().text})
            if (column)
                used.insert(column == columns().wrong ? used.end() : used.begin(), *column);
        const auto& table = file.table;
        std::vector<std::string> sources, metrics;
        for (const auto column : file.isPlainText ? std::vector<std::size_t>() : used)
            sources.push_back(table.hasNames ? concat("'", excerpt(table.columns[column]), "'")
                                             : concat("column ", column + 1));
        if (sources.empty())
            sources.emplace_back("its lines");
        for (const auto& path : m_options.references)
            sources.push_back(path.filename().string());
        WorkspaceInfo info{
            .task = dataset.task, .examples = {dataset.examples.front()}, .hasAnswers = dataset.hasAnswers};
        for (const auto& example : dataset.examples)
            info.labels.insert(info.labels.end(), example.tags.begin(), example.tags.end());
        for (const auto metric : info.usualMetrics())
            metrics.emplace_back(metricTitle(metric));
        const bool isOnAnswers = info.task->hasMessages && m_options.task != DataTask::Text;
        return concat("Measures ", spellList(metrics), " (",
                      info.hasContrasts() && !layout ? "prompt contrasts" : info.task->name, ") on ",
                      isOnAnswers ? "the answers of " : "", spellCount(std::ssize(dataset.examples)),
                      dataset.examples.size() == 1 ? " example" : " examples", ", from ", spellList(sources), ".");
    }

    DataFile file;
    Dataset dataset;
    std::optional<Layout> layout;

private:
    using Places = std::vector<std::optional<std::size_t>>;

    bool takesShots() const { return layout && layout->task->hasChoices && layout->task != minimalPairs(); }

    void readLayout(const Downloading& downloading) {
        const auto& options = m_options;
        if (!options.references.empty() && layout->task != multipleChoice())
            throw InputError(options.path.string(), " holds its own answers. Leave out the reference file (--ref).");
        dataset.task = layout->task;
        dataset.hasAnswers = layout->hasAnswers;
        if (options.ignoresAnswers && m_task->predictsNextToken)
            dataset.notes.emplace_back("The answers are part of this task, so --no-labels plays no part. To compare "
                                       "with the original model, give --metrics agreement,kl.");
        const std::size_t wanted = options.limit > 0 ? options.limit : file.table.rowCount();
        const bool hasShots = options.shots > 0 && takesShots();
        addExamples(dataset, file.table, *layout, hasShots ? file.table.rowCount() : wanted);
        if (!hasShots)
            return;
        const bool hasOwnShots = options.shotsFrom.empty();
        const auto solved =
            hasOwnShots ? Dataset()
                        : readDataset({.path = options.shotsFrom, .encoding = options.encoding, .task = options.task},
                                      m_task, downloading);
        if (!hasOwnShots && solved.task != dataset.task)
            throw InputError(options.shotsFrom.string(),
                             " does not hold the same kind of questions. Choose another file (--shots-from).");
        const auto all = dataset.examples.size();
        addShots(dataset.examples, hasOwnShots ? nullptr : &solved.examples, options.shots);
        if (!hasOwnShots && dataset.examples.size() < all)
            dataset.notes.push_back(concat(
                "Questions left out because they are among the solved ones: ", all - dataset.examples.size(), "."));
        dataset.examples.resize(std::min(wanted, dataset.examples.size()));
        if (hasOwnShots)
            dataset.notes.push_back(concat("The first ", options.shots,
                                           " questions go before the others with their answers, and are not scored."));
    }

    std::string whyNoAnswers(bool isPlainText) const {
        const auto& table = file.table;
        const std::string answers = m_task->hasReferences ? "references" : "labels";
        if (m_options.ignoresAnswers)
            return "Any " + answers + " are ignored";
        if (isPlainText)
            return "The file is plain text without " + answers + (m_task->hasReferences ? " (--ref)" : "");
        if (const auto& found = m_finder->columns().answers; !found.empty())
            return concat("Column '", excerpt(table.columns[found.front()]), "' holds no ", answers);
        return concat("None of the columns (", excerpt(join(table.columns, ", ")), ") holds ", answers);
    }

    const DataOptions& m_options;
    Task m_task;
    std::vector<std::string> m_outputs;
    std::optional<ColumnFinder> m_finder;
};

/// A view need not lay out megabytes.
std::string shortened(const std::string& text) {
    constexpr std::size_t mostBytes = 2000;
    return text.size() <= mostBytes ? text : concat(leadingBytes(text, mostBytes), "...");
}

} // namespace

Dataset readDataset(const DataOptions& options, Task task, const Downloading& downloading,
                    const std::vector<std::string>& outputs) {
    DatasetReader reader(options, task, outputs);
    reader.read(downloading);
    return std::move(reader.dataset);
}

DataPreview previewDataset(const DataOptions& options, Task task, const Downloading& downloading) {
    constexpr std::size_t shownRows = 20;
    constexpr std::size_t mostLabels = 1000;
    DataPreview preview;
    DatasetReader reader(options, task);
    const auto& examples = reader.dataset.examples;
    try {
        reader.read(downloading);
        preview.examples = static_cast<int>(examples.size());
        preview.summary = reader.summary();
    } catch (const InputError& error) {
        preview.problem = error.what();
    }
    const auto& table = reader.file.table;
    const auto columns = reader.columns();
    preview.notes = reader.dataset.notes;
    if (!reader.file.foreignLine.empty())
        preview.notes.insert(preview.notes.begin(), reader.file.foreignLine);
    preview.columns = table.columns;
    if (reader.layout)
        preview.layoutColumns.assign(reader.layout->columns.begin(), reader.layout->columns.end());
    preview.textColumn = columns.text;
    preview.pairColumn = columns.pair;
    preview.wrongColumn = columns.wrong;
    preview.corruptedColumn = columns.corrupted;
    std::set<std::string> tags;
    for (const auto& example : examples)
        tags.insert(example.tags.begin(), example.tags.end());
    if (tags.size() <= mostLabels)
        preview.labels.assign(tags.begin(), tags.end());
    if (!columns.answers.empty()) {
        preview.answerColumn = columns.answers.front();
        if (task->hasLabels)
            preview.labels = distinctLabels(table, columns, options, mostLabels);
    }
    for (std::size_t row = 0; row < std::min(shownRows, table.rowCount()); ++row) {
        auto& cells = preview.rows.emplace_back();
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            cells.push_back(shortened(join(table.values(row, column), " | ")));
    }
    if (preview.problem.empty() && !reader.layout && !options.references.empty() && !options.ignoresAnswers) {
        preview.answerColumn = 1;
        preview.rows.resize(std::min(preview.rows.size(), examples.size()));
        for (const auto& path : options.references)
            preview.columns.push_back(path.filename().string());
        // One file may hold several references.
        const auto count = examples.front().references.size();
        if (count > options.references.size())
            for (preview.columns.resize(1); preview.columns.size() <= count;)
                preview.columns.push_back(concat("reference ", preview.columns.size()));
        for (std::size_t row = 0; row < preview.rows.size(); ++row) {
            std::ranges::transform(examples[row].references, std::back_inserter(preview.rows[row]), shortened);
            preview.rows[row].resize(preview.columns.size());
        }
    }
    return preview;
}

Dataset readParallelText(const DataOptions& options) {
    Dataset dataset;
    addParallelText(dataset, readHypotheses(options), options);
    return dataset;
}

} // namespace headscope
