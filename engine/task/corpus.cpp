#include "engine/task/corpus.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"
#include "engine/core/strings.h"
#include "engine/task/contrastencoder.h"

#include <algorithm>

namespace headscope {
namespace {

/// Counts the examples to which something happened.
class Tally {
public:
    void add(const Example& example) { m_firstLine = m_count++ == 0 ? example.line : m_firstLine; }

    void report(const std::string& what, std::vector<std::string>& notes) const {
        if (m_count > 0)
            notes.push_back(concat(what, ": ", m_count, " (the first on line ", m_firstLine, ")."));
    }

private:
    int m_count = 0;
    int m_firstLine = 0;
};

/// By what is to be said of the rows.
using Remarks = std::map<std::string, Tally>;

/// Nothing for a prompt contrast that is left out.
std::optional<EncodedExample> encodeExample(const Example& example, const WorkspaceInfo& info,
                                            const InputEncoder& encoder, Tally& cutReferences, Remarks& remarks) {
    try {
        if (example.contrast) {
            auto contrast = encodeContrast(example, encoder, info.task);
            for (const auto& remark : contrast.remarks)
                remarks[remark].add(example);
            return std::move(contrast.example);
        }
        auto encoded = encoder.encode(example.text, example.pair);
        if (info.task == Task::Translation && info.hasAnswers) {
            auto target = encoder.encodeReference(example.references.front());
            if (target.wasTruncated)
                cutReferences.add(example);
            encoded.target = std::move(target.ids);
        }
        return encoded;
    } catch (const InputError& error) {
        throw InputError(info.request.data.path.string(), ", line ", example.line, ": ", error.what());
    }
}

} // namespace

Corpus encodeCorpus(WorkspaceInfo& info, const InputEncoder& encoder, const Cancellation& cancellation) {
    encoder.requireTargetLanguage();
    std::vector<EncodedExample> inOrder;
    std::vector<Example> kept;
    Tally empty, truncated, cutReferences, unscored, startedTwice;
    Remarks remarks;
    for (auto& example : info.examples) {
        cancellation.check();
        auto usable = encodeExample(example, info, encoder, cutReferences, remarks);
        if (!usable)
            continue;
        auto& encoded = *usable;
        if (encoded.source.ids.empty()) {
            empty.add(example);
            continue;
        }
        if (encoded.source.wasTruncated)
            truncated.add(example);
        if (isLanguageModelling(info.task) && encoded.target.empty())
            unscored.add(example);
        if (const auto& ids = encoded.source.ids; ids.size() > 1 && ids[0] == encoder.startToken() && ids[1] == ids[0])
            startedTwice.add(example);
        example.tokens = encoded.source.size();
        encoded.index = static_cast<int>(inOrder.size());
        inOrder.push_back(std::move(encoded));
        kept.push_back(std::move(example));
    }
    info.examples = std::move(kept);
    std::vector<std::string> remarked;
    for (const auto& [remark, tally] : remarks)
        tally.report(remark, remarked);
    if (inOrder.empty() && !remarked.empty())
        throw InputError(info.request.data.path.string(), " has no usable prompt contrast. ", join(remarked, " "));
    info.notes.insert(info.notes.end(), remarked.begin(), remarked.end());
    if (std::ranges::all_of(
            inOrder, [&](const auto& example) { return isLanguageModelling(info.task) && example.target.empty(); }))
        throw InputError(info.request.data.path.string(), " has no text long enough for this model to predict from.");
    empty.report("Examples left out because they have no tokens", info.notes);
    truncated.report(concat("Examples cut to the limit of ", encoder.maxTokens(), " tokens"), info.notes);
    cutReferences.report("References too long for the model, and cut for the loss and the head scores", info.notes);
    unscored.report("Examples too short to predict any token of", info.notes);
    startedTwice.report("Examples that read the start token twice, as they hold it too (--start-token no)", info.notes);

    Corpus corpus;
    corpus.examples.reserve(inOrder.size());
    for (const int index : shuffledIndices(static_cast<int>(inOrder.size()), info.request.seed))
        corpus.examples.push_back(std::move(inOrder[index]));
    return corpus;
}

Corpus partOf(const Corpus& whole, const std::vector<int>& positions, std::vector<Example>& examples) {
    std::map<int, int> newIndices;
    for (const int position : positions)
        newIndices[whole.examples[position].index] = 0;
    Corpus part{{}, {{}, whole.labels.spellings}};
    std::vector<Example> kept;
    for (auto& [index, newIndex] : newIndices) {
        newIndex = static_cast<int>(kept.size());
        kept.push_back(std::move(examples[index]));
        if (!whole.labels.outputs.empty())
            part.labels.outputs.push_back(whole.labels.outputs[index]);
    }
    examples = std::move(kept);
    for (const int position : positions) {
        auto& example = part.examples.emplace_back(whole.examples[position]);
        example.index = newIndices[example.index];
    }
    return part;
}

void addLabels(Corpus& corpus, LabelReading labels) {
    corpus.labels = std::move(labels);
    for (auto& example : corpus.examples)
        example.target = {corpus.labels.outputs[example.index]};
}

} // namespace headscope
