#include "engine/api/textfiles.h"

#include "engine/core/errors.h"
#include "engine/core/headnames.h"
#include "engine/core/strings.h"
#include "engine/io/dataset.h"
#include "engine/io/files.h"
#include "engine/task/bleu.h"
#include "engine/task/chrf.h"

#include <algorithm>
#include <cmath>

namespace headscope {

TranslationScores scoreTranslations(const fs::path& hypotheses, const std::vector<fs::path>& references,
                                    BleuTokenizer tokenizer, const std::string& encoding) {
    if (references.empty())
        throw InputError("There is nothing to score against. Name at least one reference file.");
    auto dataset = readParallelText({.path = hypotheses, .references = references, .encoding = encoding});
    const auto& examples = dataset.examples;
    if (auto advice = bleuTokenizerAdvice(examples, tokenizer))
        dataset.notes.push_back(std::move(*advice));
    BleuCounts bleu;
    ChrfCounts chrf;
    for (const auto& example : examples) {
        bleu += countBleu(example.text, example.references, tokenizer);
        chrf += countChrf(example.text, example.references);
    }
    return {static_cast<int>(examples.size()),
            bleuScore(bleu),
            chrfScore(chrf),
            bleuSignature(references.size(), tokenizer),
            chrfSignature(references.size()),
            std::move(dataset.notes)};
}

std::vector<std::string> metricSignatures(const WorkspaceInfo& info) {
    if (info.task != Task::Translation || !info.hasAnswers || info.examples.empty())
        return {};
    const auto references = info.examples.front().references.size();
    return {bleuSignature(references, info.request.bleuTokenizer), chrfSignature(references)};
}

HeadScores readHeadScores(const fs::path& path, const std::string& column) {
    const auto table =
        readDataset({.path = path, .textColumn = "name", .header = HeaderRow::Present}, Task::CausalLanguageModelling);
    const auto& names = table.columns;
    auto choices = names;
    std::erase_if(choices, [](const auto& name) {
        return name == "kind" || name == "layer" || name == "head" || name == "slice";
    });
    if (choices.empty() || (!column.empty() && std::ranges::count(choices, column) == 0))
        throw InputError(path.string(), " has no column ", column.empty() ? "of scores" : "'" + excerpt(column) + "'",
                         ". Its columns are: name, ", join(names, ", "), ".");
    const auto chosen = std::ranges::find(names, column.empty() ? choices.front() : column) - names.begin();
    const std::size_t slice = std::ranges::find(names, "slice") - names.begin();
    HeadScores scores;
    for (const auto& row : table.examples) {
        const auto cell = trimmed(row.cells[chosen]);
        if (cell.empty() || (slice < names.size() && !row.cells[slice].empty()))
            continue;
        const auto head = headNamed(row.text);
        const auto value = parseNumber(cell);
        if (!head || !value || !std::isfinite(*value) || scores.at(*head))
            throw InputError(path.string(), ", line ", row.line, ": '", excerpt(row.text), "' with '", excerpt(cell),
                             "' is not a new head and a number. Give each head one row, as `heads --csv` does.");
        scores.set(*head, *value);
    }
    return scores;
}

void requireOutputPath(const fs::path& path, const std::vector<fs::path>& inputs) {
    requireWritable(path);
    std::error_code missing;
    for (const auto& input : inputs)
        if (fs::equivalent(path, input, missing))
            throw InputError(path.string(), " is one of the inputs. Choose another file for the results.");
}

void saveText(const fs::path& path, const std::string& text) {
    writeFileAtomically(path, text);
}

} // namespace headscope
