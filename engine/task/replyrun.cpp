#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/model/search/continuations.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// Fetching the weights takes as long as the arithmetic of about so many tokens.
constexpr int leastStepCost = 8;

class ReplyRun : public Run {
public:
    ReplyRun(Workspace& workspace, Variant variant, const RunOptions& options)
        : Run(workspace.corpus().size()), m_workspace(workspace), m_variant(std::move(variant)), m_options(options) {
        if (options.decoding.beam > 1)
            throw InputError("A language model's answers are written greedily. Leave out the beam (--beam).");
    }

    void suspend() override {
        m_writer.reset();
        m_started.clear();
        m_admitted = finished();
    }

private:
    void step(Run&, const Cancellation& cancellation) override {
        // Early estimates wait for their longest answer, so the batch starts small and grows.
        const bool isInteractive = m_workspace.budget().pace() == Pace::Interactive;
        const int room = isInteractive ? std::min(m_slots, std::max(firstEstimateExamples, 2 * finished())) : m_slots;
        if (m_started.empty() || (m_admitted < wanted() && std::ssize(m_started) < room))
            admitBatch(cancellation);
        else
            write(cancellation);
        if (m_started.empty() && finished() >= wanted())
            suspend();
    }

    /// Jobs take turns by steps, so one token a step would starve this beside the others.
    void write(const Cancellation& cancellation) {
        const auto started = m_started.size();
        for (int left = m_workspace.budget().decodedTokensPerStep(); m_started.size() == started;) {
            const auto tokens = m_writer->step(cancellation);
            for (const auto& written : tokens)
                take(written);
            left -= std::max(leastStepCost, static_cast<int>(started));
            if (left <= 0 || tokens.size() < started)
                return;
        }
    }

    void admitBatch(const Cancellation& cancellation) {
        const Pass pass{m_variant, cancellation};
        const auto batch = m_workspace.encodeBatchAt(m_admitted, pass);
        const auto examples = std::span(m_workspace.corpus()).subspan(batch.begin, batch.end - batch.begin);
        std::vector<Item> items(examples.size());
        std::ranges::transform(examples, items.begin(), wholeItemOf);
        auto outcomes = forcedOutcomes(m_workspace, batch, items, pass, m_options.needsComparison);
        for (; m_admitted < batch.end; ++m_admitted) {
            if (outcome(m_admitted))
                continue;
            writer().add(m_admitted, promptAt(m_admitted));
            m_started[m_admitted] = std::move(outcomes[m_admitted - batch.begin]);
        }
    }

    /// A long prompt loses its start, so that the answer has room, though never more than half of what the model reads.
    Encoding promptAt(int position) const {
        const int limit = m_variant.model().architecture.maxTokens;
        auto prompt = m_workspace.corpus()[position].prompt;
        dropFirstTokens(prompt, prompt.size() - std::max(limit - m_options.decoding.maxNewTokens, limit / 2));
        return prompt;
    }

    Continuations& writer() {
        if (!m_writer) {
            const auto& budget = m_workspace.budget();
            Continuations::Options options{.maxNewTokens = m_options.decoding.maxNewTokens,
                                           .tokensPerStep = budget.decodedTokensPerStep()};
            for (const auto& example : m_workspace.corpus())
                options.longestPrompt = std::max(options.longestPrompt, example.prompt.size());
            options.slots = m_slots =
                std::min({static_cast<int>(m_workspace.corpus().size()), std::max(1, options.tokensPerStep),
                          budget.searchSlots(1, Continuations::bytesPerSlot(m_variant.model(), options))});
            m_writer.emplace(m_variant, options);
        }
        return *m_writer;
    }

    void take(const Continuations::Written& written) {
        const auto& info = m_workspace.info();
        const auto& references = info.examples[m_workspace.corpus()[written.prompt].index].references;
        const auto answer = trimmed(references.front());
        // Without a template nothing marks the end of a turn, so an answer of one line ends with its line.
        const bool endsWithLine = !info.usesChatTemplate && answer.find('\n') == std::string::npos;
        if (!written.isFinished && !endsWithLine)
            return;
        const auto text = m_workspace.encoder().tokenizer().decode(written.tokens);
        const auto end = endsWithLine ? text.find('\n', text.find_first_not_of(" \n")) : std::string::npos;
        if (!written.isFinished && end == std::string::npos)
            return;
        m_writer->drop(written.prompt);
        auto result = std::move(m_started.extract(written.prompt).mapped());
        result.output = trimmed(text.substr(0, end));
        result.tokens = {};
        result.wasCapped = written.wasCapped && end == std::string::npos;
        result.isExactMatch = result.output == answer;
        result.bleu = countBleu(result.output, references, info.bleuTokenizer);
        result.chrf = countChrf(result.output, references);
        record(written.prompt, std::move(result));
    }

    Workspace& m_workspace;
    Variant m_variant;
    RunOptions m_options;

    std::optional<Continuations> m_writer;
    int m_slots = 1;
    int m_admitted = 0;
    /// Outcomes that wait for their answer, by position.
    std::map<int, Outcome> m_started;
};

} // namespace

std::shared_ptr<Run> createReplyRun(Workspace& workspace, const Variant& variant, const RunOptions& options) {
    return std::make_shared<ReplyRun>(workspace, variant, options);
}

} // namespace headscope
