#include "engine/task/corpus.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

TokenId outputIndexOf(const Example& example, const WorkspaceInfo& info) {
    const auto& data = info.request.data;
    const auto& names = data.labels.empty() ? info.labels : data.labels;
    const auto number = parseNumber(example.label);
    if (data.labels.empty() && number && *number == std::floor(*number) && *number >= 0 &&
        *number < static_cast<double>(names.size()))
        return static_cast<TokenId>(*number);
    const auto named = std::ranges::find_if(names, [&](const std::string& name) {
        return asciiLower(name) == asciiLower(example.label) ||
               (!data.labels.empty() && number && parseNumber(name) == number);
    });
    // Numbers are output indices, so a model whose labels are "1" to "5" must not match some by name.
    if (named != names.end() && (!number || !data.labels.empty()))
        return named - names.begin();
    throw InputError(data.path.string(), ", line ", example.line, ": the label '", excerpt(example.label),
                     "' is not one of ", excerpt(join(names, ", ")),
                     data.labels.empty() ? concat(", or an output index from 0 to ", names.size() - 1) : "",
                     ". List the data's label for each model output, in order (--labels).");
}

} // namespace

std::vector<EncodedExample> encodeCorpus(WorkspaceInfo& info, const Tokenizer& tokenizer, int maxTokens,
                                         const Cancellation& cancellation) {
    const auto& labels = info.request.data.labels;
    if (!labels.empty() && labels.size() != info.labels.size())
        throw InputError("The model has ", info.labels.size(), " output labels, but ", labels.size(),
                         " are listed (--labels). List one for each.");
    std::vector<EncodedExample> inOrder;
    int truncated = 0;
    for (const auto& example : info.examples) {
        cancellation.check();
        EncodedExample encoded{
            static_cast<int>(inOrder.size()),
            tokenizer.encode(example.text, {Side::Source, info.request.prefix, example.pair, maxTokens})};
        bool wasTruncated = encoded.source.wasTruncated;
        if (info.task == Task::Classification) {
            encoded.target = {outputIndexOf(example, info)};
        } else {
            auto target = tokenizer.encode(example.references.front(), {.side = Side::Target, .maxTokens = maxTokens});
            wasTruncated = wasTruncated || target.wasTruncated;
            encoded.target = std::move(target.ids);
        }
        truncated += wasTruncated ? 1 : 0;
        inOrder.push_back(std::move(encoded));
    }
    if (truncated > 0)
        info.notes.push_back(concat("Examples cut to the limit of ", maxTokens, " tokens: ", truncated, "."));

    std::vector<EncodedExample> shuffled;
    shuffled.reserve(inOrder.size());
    for (const int index : shuffledIndices(static_cast<int>(inOrder.size()), info.request.seed))
        shuffled.push_back(std::move(inOrder[index]));
    return shuffled;
}

} // namespace headscope
