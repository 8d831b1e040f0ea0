#include "engine/model/runtime/devices.h"
#include "engine/model/search/search.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

class TranslationRun : public Run {
public:
    TranslationRun(Workspace& workspace, Variant variant, const RunOptions& options)
        : Run(workspace.corpus().size()), m_workspace(workspace), m_variant(std::move(variant)), m_options(options) {}

    void suspend() override {
        m_search.reset();
        m_started.clear();
        m_admitted = finished();
    }

private:
    void step(Run& baseline, const Cancellation& cancellation) override {
        if (wantsMoreSentences())
            admitBatch(baseline, cancellation);
        else
            decode(cancellation);
        if (isComplete() || (m_search && m_search->size() == 0 && finished() >= wanted()))
            suspend();
    }

    void decode(const Cancellation& cancellation) {
        try {
            for (auto& hypothesis : m_search->step(cancellation))
                finishSentence(std::move(hypothesis));
        } catch (const std::exception& error) {
            // The search may have failed with its keys and values half copied.
            if (isOutOfMemory(error))
                suspend();
            throw;
        }
    }

    bool isInteractive() const { return m_workspace.budget().pace() == Pace::Interactive; }

    bool wantsMoreSentences() const {
        if (!m_search || m_search->size() == 0)
            return true;
        if (m_admitted >= wanted())
            return false;
        if (!isInteractive())
            return m_search->size() < m_slots;
        // Early estimates wait for their longest sentence, so the batch starts small and grows.
        return finished() >= firstEstimateExamples && m_search->size() < std::min(m_slots, 2 * finished());
    }

    void admitBatch(Run& baseline, const Cancellation& cancellation) {
        const bool forcesDenseOutput = m_options.needsComparison && !m_workspace.info().hasAnswers;
        if (forcesDenseOutput && baseline.finished() < m_workspace.endOfBatchAt(m_admitted)) {
            baseline.advanceTowards(std::max(wanted(), m_workspace.endOfBatchAt(m_admitted)), baseline, cancellation);
            return;
        }
        const Pass pass{m_variant, cancellation};
        const auto batch = m_workspace.encodeBatchAt(m_admitted, pass);
        std::vector<Item> items;
        std::vector<Outcome> outcomes;
        for (int position = batch.begin; position < batch.end; ++position) {
            auto& item = items.emplace_back(itemOf(m_workspace.corpus()[position]));
            if (forcesDenseOutput)
                item.target = baseline.outcome(position)->tokens;
            outcomes.push_back({.predictions = static_cast<int>(item.target.size())});
        }
        if (m_options.needsLoss || m_options.needsComparison)
            outcomes = forcedOutcomes(m_workspace, batch, items, pass, m_options.needsComparison);
        std::vector<Search::Source> sources;
        for (int position = m_admitted; position < batch.end; ++position) {
            if (outcome(position))
                continue;
            auto& started = outcomes[position - batch.begin];
            if (!m_options.needsOutputs) {
                record(position, std::move(started));
                continue;
            }
            m_started[position] = std::move(started);
            const auto* draft = baseline.outcome(position);
            sources.push_back(
                {position, batch.tokens.spans[position - batch.begin], draft ? draft->tokens : TokenIds()});
        }
        if (!sources.empty())
            search().add(sources, batch.encoded);
        m_admitted = batch.end;
    }

    Search& search() {
        if (!m_search) {
            SearchOptions options{m_options.decoding};
            for (const auto& example : m_workspace.corpus())
                options.longestSource = std::max(options.longestSource, example.source.size());
            options.slots = m_slots =
                std::min(static_cast<int>(m_workspace.corpus().size()),
                         m_workspace.budget().searchSlots(options.decoding.beam,
                                                          Search::bytesPerSlot(m_variant.model(), options)));
            options.tokensPerStep = m_workspace.budget().decodedTokensPerStep();
            m_search = Search::create(m_variant, options);
        }
        return *m_search;
    }

    void finishSentence(Hypothesis hypothesis) {
        const int position = hypothesis.sentence;
        const auto& references = m_workspace.info().examples[m_workspace.corpus()[position].index].references;
        auto result = std::move(m_started.extract(position).mapped());
        result.output = m_workspace.encoder().tokenizer().decode(hypothesis.tokens);
        result.tokens = std::move(hypothesis.tokens);
        result.wasCapped = hypothesis.wasCapped;
        if (!references.empty()) {
            result.bleu = countBleu(result.output, references, m_workspace.info().bleuTokenizer);
            result.chrf = countChrf(result.output, references);
        } else if (m_variant.isOriginal()) {
            result.predictions = static_cast<int>(result.tokens.size());
        }
        record(position, std::move(result));
    }

    Workspace& m_workspace;
    Variant m_variant;
    RunOptions m_options;
    std::unique_ptr<Search> m_search;
    int m_slots = 1;
    int m_admitted = 0;
    /// Outcomes that wait for their translation, by position.
    std::map<int, Outcome> m_started;
};

} // namespace

std::shared_ptr<Run> createTranslationRun(Workspace& workspace, const Variant& variant, const RunOptions& options) {
    return std::make_shared<TranslationRun>(workspace, variant, options);
}

} // namespace headscope
