#include "engine/analysis/analysisjobs.h"
#include "engine/analysis/tracedbatch.h"
#include "engine/core/errors.h"
#include "engine/model/search.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

constexpr std::int64_t shownCandidates = 5;

std::map<HeadId, AttentionMap> attentionOf(const Tape& tape) {
    std::map<HeadId, AttentionMap> maps;
    for (const auto& branch : tape) {
        if (!branch.hasHeads())
            continue;
        const auto weights = attentionWeights(branch.projected, *branch.plan).front();
        std::int64_t index = 0;
        for (const auto head : branch.attention->heads)
            maps[head] = {static_cast<int>(weights.size(1)), static_cast<int>(weights.size(2)),
                          toFloats(weights[index++])};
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
        const auto& encoder = workspace().encoder();
        encoder.requireTargetLanguage();
        m_example = encoder.encodeTyped(m_request.text, m_request.pair);
        if (m_example.source.wasTruncated)
            m_result.notes.push_back(concat("The text is cut to the limit of ", encoder.maxTokens(), " tokens."));
        if (workspace().info().task == Task::CausalLanguageModelling) {
            // Only the token after the text is predicted, so the target is a placeholder.
            m_example.target = {0};
            m_example.positions = {m_example.source.size() - 1};
        }
    }

    Prediction predictAtOnce(const Tensor& encoded, const Pass& pass) const {
        const auto& model = pass.variant.model();
        const auto states = ForcedBatch(model, {itemOf(m_example)}).states(encoded, pass);
        if (states.size(0) == 0)
            return {};
        const auto logits = logitsOf(model, states);
        const auto best = bestOfEachRow(logits);
        auto probabilities = logits[0].softmax(0);
        const auto& encoder = workspace().encoder();
        Prediction prediction;
        if (model.architecture.task == Task::Classification) {
            prediction.text = model.architecture.labels[best.front()];
        } else {
            const bool isCausal = model.architecture.task == Task::CausalLanguageModelling;
            prediction.text = isCausal ? encoder.spelling(best.front()) : encoder.spelling(best);
            const auto [values, tokens] = probabilities.topk(std::min(shownCandidates, probabilities.size(0)));
            probabilities = values;
            for (const auto token : toIndices(tokens))
                prediction.candidates.push_back(encoder.spelling(token));
        }
        const auto values = toFloats(probabilities);
        prediction.probabilities.assign(values.begin(), values.end());
        return prediction;
    }

    /// One step towards the prediction. True once it is made.
    bool predict(const HeadMask& mask, Prediction& prediction, const Cancellation& cancellation) {
        if (!m_search) {
            const Variant variant(workspace().model(), mask);
            const Pass pass{variant, cancellation};
            TokenBatch batch;
            batch.add(m_example.source);
            const auto encoded = encode(batch, pass);
            if (workspace().info().task != Task::Translation) {
                prediction = predictAtOnce(encoded, pass);
                return true;
            }
            auto search = Search::create(variant, {m_request.decoding, 1, m_example.source.size()});
            search->add({{0, batch.spans.front(), m_example.target}}, encoded);
            m_search = std::move(search);
        }
        const auto finished = m_search->step(cancellation);
        if (finished.empty())
            return false;
        m_example.target = finished.front().tokens;
        prediction = {workspace().encoder().tokenizer().decode(m_example.target)};
        m_search.reset();
        return true;
    }

    void publish(const Cancellation& cancellation) {
        const auto& budget = workspace().budget();
        budget.requireRoomFor(
            budget.costOf(StepBudget::Work::Analysis, m_example.source.ids.size(), m_example.target.size()));
        const Variant variant(workspace().model(), m_request.mask);
        const TracedBatch batch({itemOf(m_example)}, {variant, cancellation});
        const auto& tokenizer = workspace().encoder().tokenizer();
        const auto spell = m_request.wantsReadableTokens ? &Tokenizer::shownPieces : &Tokenizer::pieces;
        m_result.attention = attentionOf(batch.tape);
        m_result.mask = m_request.mask;
        m_result.sourceTokens = (tokenizer.*spell)(m_example.source.ids, Side::Source);
        m_result.targetTokens = (tokenizer.*spell)(batch.queriesOf(AttentionKind::Decoder).ids, Side::Target);
        m_listener.result(std::move(m_result));
    }

    InspectionRequest m_request;
    Listener<Inspection> m_listener;
    Stage m_stage = Stage::Encoding;
    /// A translator's target is its latest translation: the original's is the draft for the masked model's.
    EncodedExample m_example;
    std::unique_ptr<Search> m_search;
    Inspection m_result;
};

} // namespace

std::unique_ptr<Job> createInspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request,
                                         Listener<Inspection> listener) {
    return std::make_unique<InspectionJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
