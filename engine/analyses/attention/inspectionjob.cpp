#include "engine/analyses/attention/inspectionjob.h"
#include "engine/analyses/attention/attentionrecorder.h"
#include "engine/core/errors.h"
#include "engine/model/search/search.h"
#include "engine/task/kinds/numbers.h"
#include "engine/task/kinds/tags.h"
#include "engine/task/placecheck.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

constexpr std::int64_t shownCandidates = 5;

class InspectionJob : public WorkspaceJob {
public:
    InspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request, Listener<Inspection> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Prompt; }

private:
    enum class Stage { Encoding, Original, Masked, Room, Attention, OriginalAttention };

    State advance(const Cancellation& cancellation) override {
        const bool isMasked = !m_request.mask.isEmpty();
        const bool recordsOriginal = isMasked && m_request.wantsAttentionBefore;
        switch (m_stage) {
        case Stage::Encoding:
            encodeSource();
            m_stage = Stage::Original;
            break;
        case Stage::Original:
            if (predict({}, m_result.before, cancellation)) {
                m_result.after = m_result.before;
                m_original = m_example;
                m_stage = isMasked ? Stage::Masked : Stage::Room;
            }
            break;
        case Stage::Masked:
            if (predict(m_request.mask, m_result.after, cancellation))
                m_stage = Stage::Room;
            break;
        case Stage::Room:
            AttentionRecorder::requireRoom(workspace(), m_example, recordsOriginal ? 2 : 1);
            if (recordsOriginal)
                AttentionRecorder::requireRoom(workspace(), m_original, 2);
            m_stage = Stage::Attention;
            break;
        case Stage::Attention:
            if (!record(m_example, m_request.mask, m_after, cancellation))
                break;
            if (!recordsOriginal)
                return publish();
            m_stage = Stage::OriginalAttention;
            break;
        case Stage::OriginalAttention:
            if (record(m_original, {}, m_result.original, cancellation))
                return publish();
        }
        return State::Running;
    }

    Encoding encodeBare() const {
        if (!workspace().info().task->predictsNextToken || m_request.corrupted)
            throw InputError("--bare is for a causal language model, without patching.");
        const auto& encoder = workspace().encoder();
        auto text = encoder.encodeBare(m_request.text);
        if (text.ids.empty() || text.size() > encoder.maxTokens())
            throw InputError("The text has ", text.size(), " tokens, and this model reads from 1 to ",
                             encoder.maxTokens(), ".");
        return text;
    }

    void encodeSource() {
        const auto& encoder = workspace().encoder();
        encoder.requireTargetLanguage();
        m_example = m_request.isBare ? EncodedExample{.source = encodeBare()}
                                     : encoder.encodeTyped(m_request.text, m_request.pair);
        if (m_example.source.wasTruncated)
            m_result.notes.push_back(concat("The text is cut to the limit of ", encoder.maxTokens(), " tokens."));
        if (const auto lack = checkPlaces({&m_example.source}, m_request.mask, encoder.tokenizer()); !lack.empty())
            m_result.notes.push_back(lack);
        if (workspace().info().task->predictsNextToken) {
            // Only the token after the text is predicted, so the target is a placeholder.
            m_example.target = {0};
            m_example.positions = {m_example.source.size() - 1};
        }
        if (m_request.mask.isEmpty() || m_request.mask.ablation().kind != AblationKind::Patch)
            return;
        if (!m_request.corrupted)
            throw InputError("Patching takes each head's output from a corrupted prompt. Give one of as many tokens ",
                             "(--corrupted), or choose another kind of ablation.");
        encoder.addCorruption(m_example.source, *m_request.corrupted);
    }

    Prediction predictAtOnce(const Tensor& encoded, const Pass& pass) const {
        const auto& model = pass.variant.model();
        const std::vector items{wholeItemOf(m_example)};
        const ForcedBatch batch(model, items);
        const auto states = batch.states(encoded, pass);
        if (model.architecture.task->makesNumbers())
            return {numberOutcomes(batch, items, states, {}).front().output};
        if (states.size(0) == 0)
            return {};
        const auto logits = logitsOf(model, states);
        const auto best = bestOfEachRow(logits);
        if (model.architecture.task->tags)
            return {spellTagged(m_example.words, best, workspace().info().labels)};
        auto probabilities = logits[0].softmax(0);
        const auto& encoder = workspace().encoder();
        Prediction prediction;
        if (model.architecture.task->classifies) {
            prediction.text = model.architecture.labels[best.front()];
        } else {
            const bool isCausal = model.architecture.task->predictsNextToken;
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
            const auto batch = sourcesOf(variant.model(), {wholeItemOf(m_example)});
            const auto encoded = encode(batch, pass);
            if (!workspace().info().task->decodes) {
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

    /// One step towards the record. True once it is made.
    bool record(const EncodedExample& example, const HeadMask& mask, std::optional<AttentionRecord>& result,
                const Cancellation& cancellation) {
        if (!m_recorder) {
            m_recorder.emplace(
                workspace().encoder(), example, Variant(workspace().model(), mask), cancellation,
                AttentionRecorder::Options{m_request.wantsReadableTokens, m_after ? &*m_after : nullptr});
            return false;
        }
        if (!m_recorder->step())
            return false;
        result = m_recorder->takeRecord();
        m_recorder.reset();
        return true;
    }

    State publish() {
        if (m_request.mask.isEmpty())
            m_result.original = m_after;
        static_cast<AttentionRecord&>(m_result) = std::move(*m_after);
        m_result.mask = m_request.mask;
        const auto& tokenizer = workspace().encoder().tokenizer();
        if (const auto mask = tokenizer.maskToken())
            m_result.maskToken = tokenizer.pieces({*mask}, Side::Source).front();
        m_listener.result(std::move(m_result));
        return State::Finished;
    }

    InspectionRequest m_request;
    Listener<Inspection> m_listener;
    Stage m_stage = Stage::Encoding;
    /// A translator's target is its latest translation: the original's is the draft for the masked model's.
    EncodedExample m_example;
    EncodedExample m_original;
    std::unique_ptr<Search> m_search;
    std::optional<AttentionRecorder> m_recorder;
    std::optional<AttentionRecord> m_after;
    Inspection m_result;
};

} // namespace

std::unique_ptr<Job> createInspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request,
                                         Listener<Inspection> listener) {
    return std::make_unique<InspectionJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
