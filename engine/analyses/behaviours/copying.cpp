#include "engine/analyses/behaviours/behaviourtests.h"

#include "engine/circuit/headwise.h"
#include "engine/core/wording.h"
#include "engine/model/block.h"
#include "engine/model/predictions.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

constexpr int mostCopiedTokens = 32;
/// A token counts as copied if it is among so many with the largest logits.
constexpr int copiedRank = 5;

/// The answers of the test set's contrasts that are single tokens.
TokenIds answerTokens(const Workspace& workspace) {
    TokenIds tokens;
    for (const auto& example : workspace.corpus())
        if (example.relation == Relation::Contrast)
            for (const auto* answer : {&example.target, &example.others.front().target})
                if (answer->size() == 1 && std::ssize(tokens) < mostCopiedTokens &&
                    std::ranges::count(tokens, answer->front()) == 0)
                    tokens.push_back(answer->front());
    return tokens;
}

/// The stream after the first layer, which has made each token's embedding what later layers know it by.
Tensor firstLayerStates(const Workspace& workspace, const TokenIds& tokens, Pass pass) {
    TokenBatch batch;
    for (const auto token : tokens) {
        auto ids = openingTokens(workspace);
        ids.push_back(token);
        batch.add(ids);
    }
    Tape tape;
    pass.tape = &tape;
    encode(batch, pass, {.endLayer = 1});
    return (tape.back().residual + tape.back().output)
        .index_select(0, indexTensor(batch.lastRows(), pass.variant.model().device()));
}

/// written: [heads, tokens, width]. For each head, the share of tokens whose own logit it puts among the largest.
std::vector<float> copiedShares(const Model& model, const Tensor& written, const Tensor& tokens,
                                const Cancellation& cancellation) {
    std::vector<float> shares;
    for (const auto& heads : written.split(std::max<std::int64_t>(1, logitRowsPerChunk(model) / tokens.size(0)))) {
        cancellation.check();
        const auto logits = logitsOf(model, model.decoder.finalNorm.forward(heads.flatten(0, 1).contiguous()));
        // A tie counts against the token, so that a head which writes nothing copies nothing.
        const auto ranks = (logits >= logits.gather(1, tokens.repeat(heads.size(0)).unsqueeze(1))).sum(1);
        std::ranges::copy(toFloats((ranks <= copiedRank).view({heads.size(0), -1}).to(at::kFloat).mean(1)),
                          std::back_inserter(shares));
    }
    return shares;
}

} // namespace

Steps testCopying(BehaviourAnalysis& analysis, Context& context) {
    const auto& workspace = *analysis.subject.set;
    const Variant variant(widened(workspace.model()));
    const auto& model = variant.model();
    auto tokens = answerTokens(workspace);
    const auto source = tokens.empty() ? std::string("unrelated tokens") : "answers of " + dataName(workspace.info());
    if (tokens.empty())
        tokens = spreadTokens(workspace, mostCopiedTokens);
    const Pass pass{variant, context.cancellation()};
    const auto states = firstLayerStates(workspace, tokens, pass);
    const auto ids = indexTensor(tokens, model.device());
    std::array<HeadScores, 2> bySign;
    for (const auto& block : model.decoder.blocks) {
        if (const auto& attention = block.selfAttention; !attention.heads.empty()) {
            const auto values = withoutGroups(projectHeads(attention, attention.norm.forward(states), {}, pass)).value;
            const auto written = attention.outputNorm.forward(projectedByHead(attention, values));
            for (const int negated : {0, 1})
                for (std::size_t index = 0;
                     const float share : copiedShares(model, negated ? -written : written, ids, pass.cancellation))
                    bySign.at(negated).set(attention.heads[index++], share);
        }
        ++analysis.done;
        co_yield context.report("Testing copying");
    }
    analysis.of(Behaviour::Copying) = bySign[0];
    analysis.of(Behaviour::Suppression) = bySign[1];
    analysis.notes.push_back(concat("Copying is tested on ", tokens.size(), ' ', source, '.'));
}

} // namespace headscope
