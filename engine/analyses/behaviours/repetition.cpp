#include "engine/analyses/behaviours/behaviourtests.h"

#include "engine/model/attention/attentionweights.h"
#include "engine/probe/tracedbatch.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

constexpr int usualRepeatedTokens = 50;
constexpr int fewestRepeatedTokens = 4;

/// The heads of that kind, whose queries have `period` tokens twice from position `first` on.
void scoreRepetition(BehaviourAnalysis& analysis, const BranchTrace& branch, std::int64_t first, std::int64_t period) {
    const auto weights = AttentionWeights(branch.projected, branch.plan).all().front();
    const auto end = first + 2 * period;
    const auto lookingBack = [&](std::int64_t distance, std::int64_t firstQuery) {
        return weights.diagonal(-distance, 1, 2).slice(1, firstQuery - distance, end - distance);
    };
    for (const auto& [behaviour, cases] :
         {std::pair{Behaviour::Induction, lookingBack(period - 1, first + period)},
          {Behaviour::DuplicateToken, lookingBack(period, first + period)},
          {Behaviour::PreviousToken, lookingBack(1, std::max<std::int64_t>(2, first + 1))},
          {Behaviour::Sink, weights.select(2, 0).slice(1, 1, end)}})
        for (std::size_t index = 0; const float score : toFloats(cases.mean(1)))
            analysis.of(behaviour).set(branch.attention->heads[index++], score);
}

} // namespace

TokenIds spreadTokens(const Workspace& workspace, int count) {
    constexpr TokenId first = 1000, stride = 379;
    const auto& tokenizer = workspace.encoder().tokenizer();
    const auto& architecture = workspace.model()->architecture;
    const auto size =
        std::min<TokenId>({tokenizer.vocabulary(Side::Target).size(), architecture.inputStack().vocabularySize,
                           architecture.outputStack().vocabularySize});
    TokenIds ids;
    for (TokenId step = 0; step < size && std::ssize(ids) < count; ++step)
        if (const auto id = (first + stride * step) % size;
            std::ranges::count(ids, id) == 0 && !tokenizer.decode({id}).empty())
            ids.push_back(id);
    return ids;
}

TokenIds openingTokens(const Workspace& workspace) {
    const auto& encoder = workspace.encoder();
    if (const auto start = encoder.startToken())
        return {*start};
    auto framed = encoder.tokenizer().encode("a");
    framed.ids.resize(std::ranges::find(framed.isContent, true) - framed.isContent.begin());
    return framed.ids;
}

Steps testRepetition(BehaviourAnalysis& analysis, Context& context) {
    const auto& workspace = *analysis.subject.set;
    const Variant variant(widened(workspace.model()));
    const auto& architecture = variant.model().architecture;
    const auto framed = workspace.encoder().tokenizer().encode("a");
    const auto closing =
        std::find(framed.isContent.rbegin(), framed.isContent.rend(), true) - framed.isContent.rbegin();
    auto ids = openingTokens(workspace);
    const auto first = std::ssize(ids);
    const auto room = static_cast<int>(architecture.maxTokens - std::max<std::int64_t>(1, first + closing));
    const auto tokens = spreadTokens(workspace, std::min(usualRepeatedTokens, room / 2));
    if (std::ssize(tokens) < fewestRepeatedTokens)
        throw InputError("This model has no room for a repeated sequence of tokens.");
    auto repeated = tokens;
    repeated.insert(repeated.end(), tokens.begin(), tokens.end());
    ids.insert(ids.end(), repeated.begin(), repeated.end());
    ids.insert(ids.end(), framed.ids.end() - closing, framed.ids.end());

    const auto score = [&](const TokenBatch& sources, const TokenBatch& targets, AttentionKind kind,
                           std::int64_t from) {
        watchBranches(sources, targets, {variant, context.cancellation()}, [&](const BranchTrace& branch) {
            if (branch.hasHeads() && branch.attention->id.kind == kind)
                scoreRepetition(analysis, branch, from, std::ssize(tokens));
        });
    };
    TokenBatch sources;
    sources.add(ids);
    score(sources, {}, architecture.inputKind(), first);
    if (architecture.hasBothStacks()) {
        // A full stop gives the decoder nothing to copy. A target's last token is not read.
        TokenBatch stop, targets;
        stop.add(workspace.encoder().tokenizer().encode("."));
        repeated.push_back(tokens.front());
        targets.addShifted(variant.model().generation.start, repeated);
        score(stop, targets, AttentionKind::Decoder, 1);
    }
    analysis.notes.push_back(concat("Attention is read on ", tokens.size(), " unrelated tokens, twice over."));
    ++analysis.done;
    co_yield context.report("Reading a repeated sequence");
}

} // namespace headscope
