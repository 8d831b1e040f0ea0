#include "engine/task/corpus.h"

#include "engine/core/errors.h"
#include "engine/core/heldout.h"
#include "engine/core/shuffle.h"
#include "engine/core/strings.h"
#include "engine/task/contrastencoder.h"
#include "engine/task/kinds/choices.h"
#include "engine/task/kinds/conversations.h"
#include "engine/task/kinds/numbers.h"
#include "engine/task/kinds/tags.h"

#include <algorithm>

namespace headscope {
namespace {

/// In each sentence, the prompt is what comes before the last answer.
void markPrompts(EncodedExample& example) {
    const auto mark = [](Encoding& source, const std::vector<std::int64_t>& positions) {
        const auto start = std::adjacent_find(positions.rbegin(), positions.rend(),
                                              [](auto later, auto earlier) { return later != earlier + 1; });
        if (!positions.empty())
            source.prompt = std::make_shared<const Prompt>(
                Prompt{{source.ids.begin(),
                        source.ids.begin() + (start == positions.rend() ? positions.front() : *start) + 1}});
    };
    mark(example.source, example.positions);
    for (auto& other : example.others)
        if (other.source)
            mark(*other.source, other.positions);
}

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

/// Hands each example to the encoder of its task.
class ExampleEncoder {
public:
    ExampleEncoder(WorkspaceInfo& info, const InputEncoder& encoder) : m_info(info), m_encoder(encoder) {
        const auto* task = info.task;
        const auto& chat = info.request.chat;
        if (task->tags)
            m_tags.emplace(encoder, info);
        if (!task->hasChoices && !task->hasMessages) {
            if (chat.usesTemplate == true || chat.system)
                info.addCaveat(
                    concat("--chat and --system serve conversations and multiple choice, and play no part in ",
                           task->name, "."));
            return;
        }
        const bool isTemplated = showsChatTemplate(encoder.checkpoint(), info.examples.front().text);
        m_chat.emplace(encoder, chat, task->hasMessages && !isTemplated);
        info.usesChatTemplate = m_chat->usesTemplate();
        if (info.usesChatTemplate)
            info.notes.emplace_back("Each example goes through the model's chat template (--chat).");
        else if (task->hasMessages)
            info.addCaveat("No chat template is used, so the messages are read one after the other.");
        if (task->hasMessages)
            m_conversations.emplace(encoder, *m_chat, info);
    }

    /// None for a row that is left out, and several for a text that is read in windows.
    std::vector<EncodedExample> encode(const Example& example) {
        try {
            return partsOf(example);
        } catch (const InputError& error) {
            throw InputError(m_info.request.data.path.string(), ", line ", example.line, ": ", error.what());
        }
    }

    Tally cutReferences;
    Remarks remarks;

private:
    std::vector<EncodedExample> partsOf(const Example& example) {
        const auto* task = m_info.task;
        if (task->hasChoices || task->hasMessages || example.contrast) {
            auto row = task->hasChoices    ? encodeChoices(example, m_encoder, *m_chat)
                       : task->hasMessages ? m_conversations->encode(example)
                                           : encodeContrast(example, m_encoder, task);
            for (const auto& remark : row.remarks)
                remarks[remark].add(example);
            // A minimal pair and a conversation that is scored whole are no prompts, and a contrast has marked its own.
            if (row.example && !example.contrast && m_info.request.data.task != DataTask::Text)
                markPrompts(*row.example);
            return row.example ? std::vector{std::move(*row.example)} : std::vector<EncodedExample>();
        }
        if (task->makesNumbers())
            return {encodeScored(example, m_encoder)};
        if (task->tags && !example.words.empty())
            return {m_tags->encode(example)};
        auto encoded = m_encoder.encode(example.text, example.pair);
        if (encoded.source.wasTruncated && m_encoder.readsInWindows())
            return m_encoder.encodeWindows(example.text);
        if (task->hasReferences && m_info.hasAnswers) {
            auto target = m_encoder.encodeReference(example.references.front());
            if (target.wasTruncated)
                cutReferences.add(example);
            encoded.target = std::move(target.ids);
        }
        return {std::move(encoded)};
    }

    const WorkspaceInfo& m_info;
    const InputEncoder& m_encoder;
    std::optional<ChatFormat> m_chat;
    std::optional<ConversationEncoder> m_conversations;
    std::optional<TagEncoder> m_tags;
};

/// The example that stands for one window of `whole`.
Example windowOf(const Example& whole, int number, const EncodedExample& window, const WorkspaceInfo& info,
                 const InputEncoder& encoder) {
    auto ids = window.source.ids;
    for (std::size_t target = 0; info.task->fillsMasks && target < window.target.size(); ++target)
        ids[window.positions[target]] = window.target[target];
    TokenIds content;
    for (std::size_t position = 0; position < ids.size(); ++position)
        if (window.source.isContent[position])
            content.push_back(ids[position]);
    return {.text = encoder.tokenizer().decode(content),
            .line = whole.line,
            .cells = whole.cells,
            .window = number,
            .key = keyOfText(whole, number)};
}

} // namespace

Corpus encodeCorpus(WorkspaceInfo& info, const InputEncoder& encoder, const Cancellation& cancellation) {
    encoder.requireTargetLanguage();
    std::vector<EncodedExample> inOrder;
    std::vector<Example> kept;
    Tally empty, truncated, windowed, unscored, startedTwice;
    ExampleEncoder rows(info, encoder);
    const auto keep = [&](Example example, EncodedExample encoded) {
        if (encoded.source.ids.empty() || (info.task->tags && encoded.target.empty()))
            return empty.add(example);
        if (encoded.source.wasTruncated)
            truncated.add(example);
        if (info.task->predictsOwnText() && encoded.target.empty())
            unscored.add(example);
        if (const auto& ids = encoded.source.ids; ids.size() > 1 && ids[0] == encoder.startToken() && ids[1] == ids[0])
            startedTwice.add(example);
        example.tokens = encoded.source.size();
        encoded.index = static_cast<int>(inOrder.size());
        inOrder.push_back(std::move(encoded));
        kept.push_back(std::move(example));
    };
    for (auto& example : info.examples) {
        cancellation.check();
        auto parts = rows.encode(example);
        if (parts.size() == 1) {
            example.key = keyOfText(example);
            keep(std::move(example), std::move(parts.front()));
        } else if (!parts.empty()) {
            windowed.add(example);
            for (int number = 0; const auto& part : parts)
                keep(windowOf(example, number++, part, info, encoder), part);
        }
    }
    info.examples = std::move(kept);
    std::vector<std::string> remarked;
    for (const auto& [remark, tally] : rows.remarks)
        tally.report(remark, remarked);
    if (inOrder.empty() && !remarked.empty())
        throw InputError(info.request.data.path.string(), " has no usable ",
                         info.task->hasChoices || info.task->hasMessages ? "example. " : "prompt contrast. ",
                         join(remarked, " "));
    info.notes.insert(info.notes.end(), remarked.begin(), remarked.end());
    if (std::ranges::all_of(
            inOrder, [&](const auto& example) { return info.task->predictsOwnText() && example.target.empty(); }))
        throw InputError(info.request.data.path.string(), " has no text long enough for this model to predict from.");
    empty.report("Examples left out because they have no tokens", info.notes);
    std::vector<std::string> caveats;
    truncated.report(concat("Examples cut to the limit of ", encoder.maxTokens(), " tokens"), caveats);
    windowed.report(
        concat("Long texts read in consecutive windows of ", encoder.maxTokens(), " tokens, each an example"), caveats);
    rows.cutReferences.report("References too long for the model, and cut for the loss and the head scores", caveats);
    for (const auto& caveat : caveats)
        info.addCaveat(caveat);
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
