#include "engine/circuit/casebatch.h"

#include "engine/core/hashing.h"
#include "engine/model/predictions.h"
#include "engine/text/placefinder.h"

namespace headscope {
namespace {

/// Other programs want the rest of a computer's memory.
constexpr double mostBytesOnCpu = 1 << 30;

/// A mask's places and donors stay those of the clean prompt.
Encoding corruptedTwin(Encoding source) {
    source.prompt = std::make_shared<const Prompt>(promptOf(source));
    source.key = source.key.value_or(hashOf(source.ids));
    source.ids = source.corruptedIds;
    return source;
}

} // namespace

CaseBatch::CaseBatch(const Model& model, std::span<const Case> cases, Text text)
    : model(model), cases(cases.begin(), cases.end()) {
    const auto& architecture = model.architecture;
    std::vector<std::int64_t> rows;
    for (const auto& one : cases) {
        const auto source = text == Text::Clean ? *one.source : corruptedTwin(*one.source);
        sources.add(source);
        auto target = one.written;
        // A target's last token is not read.
        target.push_back(0);
        if (architecture.hasBothStacks())
            targets.addShifted(model.generation.start, architecture.task->pools() ? source.ids : target);
        rows.push_back((architecture.hasBothStacks() ? targets : sources).spans.back().firstQuery + one.position);
    }
    answerRows = indexTensor(rows, model.device());
}

Tensor CaseBatch::run(const Pass& pass, AttentionKind kind, const Stream& from, const Tensor& encoded) const {
    if (kind != model.architecture.inputKind())
        return decodeWhole(targets, sources, encoded, pass, {from});
    const auto states = encode(sources, pass, {from});
    return model.architecture.hasBothStacks() ? decodeWhole(targets, sources, states, pass) : states;
}

Tensor CaseBatch::answerIds(std::optional<TokenId> Case::*answer) const {
    TokenIds tokens;
    tokens.reserve(cases.size());
    for (const auto& one : cases)
        tokens.push_back((one.*answer).value());
    return indexTensor(tokens, model.device());
}

Tensor CaseBatch::differences(const Tensor& answerStates) const {
    const auto features = outputFeatures(model, answerStates).to(at::kFloat);
    const auto logitsOf = [&](std::optional<TokenId> Case::*answer) {
        const auto ids = answerIds(answer);
        auto logits = (features * model.output.weight.columns(ids)).sum(1);
        if (model.output.bias.defined())
            logits = logits + model.output.bias.index_select(0, ids).to(at::kFloat);
        const auto cap = model.architecture.output.softCap;
        return cap ? (logits / *cap).tanh() * *cap : logits;
    };
    return logitsOf(&Case::right) - logitsOf(&Case::wrong);
}

Recording::Recording(const CaseBatch& batch, Pass pass) : m_inputKind(batch.model.architecture.inputKind()) {
    pass.tape = &tape;
    encoded = encode(batch.sources, pass);
    m_inputBranches = tape.size();
    differences = batch.differences(batch.atAnswers(
        batch.model.architecture.hasBothStacks() ? decodeWhole(batch.targets, batch.sources, encoded, pass) : encoded));
}

const BranchTrace& Recording::of(LayerId layer) const {
    return *std::ranges::find_if(
        tape, [layer](const BranchTrace& branch) { return branch.attention && branch.attention->id == layer; });
}

const BranchTrace& Recording::feedForwardOf(LayerId layer) const {
    return *std::find_if(&of(layer), tape.data() + tape.size(),
                         [](const BranchTrace& branch) { return branch.feedForward != nullptr; });
}

Stream Recording::before(LayerId layer) const {
    const auto kind = layer.kind == AttentionKind::Cross ? AttentionKind::Decoder : layer.kind;
    return {layer.index, of({kind, layer.index}).residual};
}

std::span<const BranchTrace> Recording::branchesOf(AttentionKind kind) const {
    return kind == m_inputKind ? std::span(tape).first(m_inputBranches) : std::span(tape).subspan(m_inputBranches);
}

bool allowsCircuitStep(const Cost& cost, const StepBudget& budget, const Model& model) {
    return budget.allows(cost) && (!model.device().is_cpu() || cost.bytes <= mostBytesOnCpu);
}

std::span<const Case> leadingBatch(std::span<const Case> cases, const StepBudget& budget, const Model& model,
                                   double bytesPerToken) {
    const auto wide = budget.widened();
    std::size_t count = 0;
    for (Cost cost; const auto& one : cases) {
        const auto sizes = std::pair(one.source->ids.size(), one.written.size() + 1);
        auto own = wide.costOf(StepBudget::Work::Inference, sizes.first, sizes.second);
        own.bytes =
            2 * wide.costOf(StepBudget::Work::Analysis, sizes.first, sizes.second).bytes + bytesPerToken * own.tokens;
        cost += own;
        if (count > 0 && !allowsCircuitStep(cost, wide, model))
            break;
        wide.requireRoomFor(cost);
        ++count;
    }
    return cases.first(count);
}

void chooseAnswer(Cases& cases, const Workspace& workspace, const Pass& pass) {
    auto& typed = cases.all.front();
    if (typed.right)
        return;
    const Edits everyToken;
    auto whole = pass;
    whole.edits = &everyToken;
    const CaseBatch batch(pass.variant.model(), cases.all);
    const auto states = batch.atAnswers(batch.run(whole, batch.model.architecture.inputKind()));
    typed.right = bestOfEachRow(uncheckedLogitsOf(batch.model, states)).front();
    cases.facts.measure = measureOf(typed, workspace);
}

std::vector<float> finiteValues(const Tensor& values) {
    requireFinite(values);
    return toFloats(values);
}

} // namespace headscope
