#include "engine/task/corpus.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"

#include <algorithm>

namespace headscope {
namespace {

/// Counts the examples to which something happened.
class Tally {
public:
    void add(const Example& example) { m_firstLine = m_count++ == 0 ? example.line : m_firstLine; }

    void report(const std::string& what, WorkspaceInfo& info) const {
        if (m_count > 0)
            info.notes.push_back(concat(what, ": ", m_count, " (the first on line ", m_firstLine, ")."));
    }

private:
    int m_count = 0;
    int m_firstLine = 0;
};

EncodedExample encodeExample(const Example& example, const WorkspaceInfo& info, const InputEncoder& encoder,
                             Tally& cutReferences) {
    try {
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
    Tally empty, truncated, cutReferences, unscored;
    for (auto& example : info.examples) {
        cancellation.check();
        auto encoded = encodeExample(example, info, encoder, cutReferences);
        if (encoded.source.ids.empty()) {
            empty.add(example);
            continue;
        }
        if (encoded.source.wasTruncated)
            truncated.add(example);
        if (isLanguageModelling(info.task) && encoded.target.empty())
            unscored.add(example);
        example.tokens = encoded.source.size();
        encoded.index = static_cast<int>(inOrder.size());
        inOrder.push_back(std::move(encoded));
        kept.push_back(std::move(example));
    }
    info.examples = std::move(kept);
    if (std::ranges::all_of(
            inOrder, [&](const auto& example) { return isLanguageModelling(info.task) && example.target.empty(); }))
        throw InputError(info.request.data.path.string(), " has no text long enough for this model to predict from.");
    empty.report("Examples left out because they have no tokens", info);
    truncated.report(concat("Examples cut to the limit of ", encoder.maxTokens(), " tokens"), info);
    cutReferences.report("References too long for the model, and cut for the loss and the head scores", info);
    unscored.report("Examples too short to predict any token of", info);

    Corpus corpus;
    corpus.examples.reserve(inOrder.size());
    for (const int index : shuffledIndices(static_cast<int>(inOrder.size()), info.request.seed))
        corpus.examples.push_back(std::move(inOrder[index]));
    return corpus;
}

void addLabels(Corpus& corpus, LabelReading labels) {
    corpus.labels = std::move(labels);
    for (auto& example : corpus.examples)
        example.target = {corpus.labels.outputs[example.index]};
}

} // namespace headscope
