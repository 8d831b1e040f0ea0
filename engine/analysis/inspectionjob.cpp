#include "engine/analysis/analysisjobs.h"
#include "engine/analysis/tracedbatch.h"
#include "engine/core/errors.h"
#include "engine/model/search.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

std::map<HeadId, AttentionMap> attentionOf(const Tape& tape) {
    std::map<HeadId, AttentionMap> maps;
    for (const auto& branch : tape) {
        if (!branch.attention)
            continue;
        const auto weights = attentionWeights(branch.projected, *branch.plan).front();
        for (int head = 0; head < branch.attention->heads; ++head)
            maps[{branch.attention->id, head}] = {static_cast<int>(weights.size(1)), static_cast<int>(weights.size(2)),
                                                  toFloats(weights[head])};
    }
    return maps;
}

class InspectionJob : public WorkspaceJob {
public:
    InspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request, Listener<Inspection> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Prompt; }

private:
    enum class Stage { Encoding, Original, Masked, Attention };

    State advance(const Cancellation& cancellation) override {
        switch (m_stage) {
        case Stage::Encoding:
            encodeSource();
            m_stage = Stage::Original;
            break;
        case Stage::Original:
            if (predict({}, m_result.before, cancellation)) {
                m_result.after = m_result.before;
                m_stage = m_request.mask.isEmpty() ? Stage::Attention : Stage::Masked;
            }
            break;
        case Stage::Masked:
            if (predict(m_request.mask, m_result.after, cancellation))
                m_stage = Stage::Attention;
            break;
        case Stage::Attention: publish(cancellation); return State::Finished;
        }
        return State::Running;
    }

    void encodeSource() {
        const auto& architecture = workspace().model()->architecture;
        if (m_request.pair && (architecture.task() == Task::Translation || architecture.segmentCount == 1))
            throw InputError("This model takes one text, not a pair.");
        m_source = workspace().tokenizer().encode(
            m_request.text, {Side::Source, workspace().info().request.prefix, m_request.pair, workspace().maxTokens()});
        if (m_source.wasTruncated)
            m_result.notes.push_back(concat("The text is cut to the limit of ", workspace().maxTokens(), " tokens."));
    }

    /// One step towards the prediction. True once it is made.
    bool predict(const HeadMask& mask, Prediction& prediction, const Cancellation& cancellation) {
        if (!m_search) {
            const Variant variant(workspace().model(), mask);
            TokenBatch batch;
            batch.add(m_source);
            const auto encoded = encode(batch, {variant, cancellation});
            if (workspace().info().task == Task::Classification) {
                const auto logits = logitsOf(variant.model(), encoded).flatten();
                const auto probabilities = toFloats(logits.softmax(0));
                prediction = {workspace().info().labels[logits.argmax().item<std::int64_t>()],
                              {probabilities.begin(), probabilities.end()}};
                return true;
            }
            auto search = Search::create(variant, {m_request.decoding, 1, m_source.size()});
            search->add({{0, batch.spans.front(), m_output}}, encoded);
            m_search = std::move(search);
        }
        const auto finished = m_search->step(cancellation);
        if (finished.empty())
            return false;
        m_output = finished.front().tokens;
        prediction = {workspace().tokenizer().decode(m_output)};
        m_search.reset();
        return true;
    }

    void publish(const Cancellation& cancellation) {
        const auto& budget = workspace().budget();
        budget.requireRoomFor(budget.costOf(StepBudget::Work::Analysis, m_source.ids.size(), m_output.size()));
        const Variant variant(workspace().model(), m_request.mask);
        const TracedBatch batch({{&m_source, m_output}}, {variant, cancellation});
        m_result.attention = attentionOf(batch.tape);
        m_result.mask = m_request.mask;
        m_result.sourceTokens = workspace().tokenizer().pieces(m_source.ids, Side::Source);
        m_result.targetTokens = workspace().tokenizer().pieces(batch.decoderInputs.ids, Side::Target);
        m_listener.result(std::move(m_result));
    }

    InspectionRequest m_request;
    Listener<Inspection> m_listener;
    Stage m_stage = Stage::Encoding;
    Encoding m_source;
    std::unique_ptr<Search> m_search;
    /// The latest translation: the original's is the draft for the masked model's.
    TokenIds m_output;
    Inspection m_result;
};

} // namespace

std::unique_ptr<Job> createInspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request,
                                         Listener<Inspection> listener) {
    return std::make_unique<InspectionJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
