#include "engine/api/textfiles.h"

#include "engine/core/dataaddress.h"
#include "engine/core/errors.h"
#include "engine/core/headnames.h"
#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "engine/io/files.h"
#include "engine/io/writerturn.h"
#include "engine/task/bleu.h"
#include "engine/task/chrf.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

/// Scaling again changes nothing in scores that are scaled.
bool looksScaled(const HeadScores& scores) {
    const auto isSame = [](const auto& one, const auto& other) { return std::abs(one.second - other.second) < 1e-4; };
    return std::ranges::any_of(std::array{ScoreKind::Importance, ScoreKind::Relevance}, [&](ScoreKind kind) {
        return std::ranges::equal(scores.values(), scaledScores(scores, kind).values(), isSame);
    });
}

} // namespace

TranslationScores scoreTranslations(const fs::path& hypotheses, const std::vector<fs::path>& references,
                                    std::optional<BleuTokenizer> asked, const std::string& encoding) {
    if (references.empty())
        throw InputError("There is nothing to score against. Name at least one reference file.");
    auto dataset = readParallelText({.path = hypotheses, .references = references, .encoding = encoding});
    const auto& examples = dataset.examples;
    const auto tokenizer = asked.value_or(bleuTokenizerFor(examples));
    for (const auto& advice : {bleuTokenizerAdvice(examples, asked), tokenizedTextAdvice(examples, true)})
        if (advice)
            dataset.notes.push_back(*advice);
    BleuCounts bleu;
    ChrfCounts chrf;
    std::size_t mostReferences = 0;
    for (const auto& example : examples) {
        mostReferences = std::max(mostReferences, example.references.size());
        bleu += countBleu(example.text, example.references, tokenizer);
        chrf += countChrf(example.text, example.references);
    }
    return {static_cast<int>(examples.size()),
            bleuScore(bleu),
            chrfScore(chrf),
            bleuSignature(mostReferences, tokenizer),
            chrfSignature(mostReferences),
            std::move(dataset.notes)};
}

ScoreColumn readHeadScores(const fs::path& path, const std::string& column) {
    const auto table =
        readDataset({.path = path, .textColumn = "name", .header = HeaderRow::Present}, causalLanguageModelling());
    const auto& names = table.columns;
    auto choices = names;
    std::erase_if(choices, [](const auto& name) {
        return name == "kind" || name == "layer" || name == "head" || name == "slice" || name == "scale";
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
    const auto* named = std::ranges::find(allScoreKinds, names[chosen], scoreName);
    ScoreColumn read{scores};
    if (named != allScoreKinds.end() && *named != ScoreKind::Confidence)
        read.kind = *named;
    const std::size_t scale = std::ranges::find(names, "scale") - names.begin();
    read.isScaled = scale < names.size() ? table.examples.front().cells[scale] != "raw" : looksScaled(scores);
    return read;
}

void requireOutputPath(const fs::path& path, const std::vector<fs::path>& inputs) {
    requireWritable(path);
    std::error_code missing;
    for (const auto& input : inputs)
        if (fs::equivalent(path, DataAddress(input).file, missing))
            throw InputError(path.string(), " is one of the inputs. Choose another file for the results.");
}

void requireReplaceable(const fs::path& path) {
    if (std::error_code missing; !fs::is_regular_file(path, missing))
        return;
    std::string start(64, ' ');
    start.resize(File(path, File::Mode::Read).read(start.data(), start.size()));
    // A safetensors file begins with the length of its header, in eight bytes.
    const bool holdsTensors = start.size() > 8 && start[8] == '{' && start.compare(4, 4, std::string(4, '\0')) == 0;
    if (holdsTensors || (start.starts_with('{') && start.find("\"headscope-") != std::string::npos))
        throw InputError(path.string(), " holds a study, weights or the state of a run, and is not replaced. Name ",
                         "another file.");
}

void saveText(const fs::path& path, const std::string& text) {
    requireReplaceable(path);
    writeFileAtomically(path, text);
}

void updateText(const fs::path& path, const std::function<std::string(const std::string&)>& change) {
    const WriterTurn turn(path);
    writeFileAtomically(path, change(fs::exists(path) ? readFile(path) : std::string()));
}

} // namespace headscope
