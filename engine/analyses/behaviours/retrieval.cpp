#include "engine/analyses/behaviours/behaviourtests.h"

#include "engine/model/attention/attentionweights.h"
#include "engine/model/predictions.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

constexpr std::array fillerSentences{" The ferry left the harbour a little after dawn.",
                                     " Rain had softened the path along the river.",
                                     " A baker stacked warm loaves in his window.",
                                     " Two children were arguing about a kite.",
                                     " Nobody had wound the clock in the town hall.",
                                     " The orchard gave more pears than last year.",
                                     " An old dog slept under the market stall.",
                                     " Someone was practising scales on a piano.",
                                     " The bus to the coast was late again.",
                                     " Fresh paint was drying on the school fence.",
                                     " Swallows gathered on the wires before the storm.",
                                     " A tailor measured the mayor for a new coat.",
                                     " Smoke rose from the chimneys on the hill.",
                                     " The library stayed open until nine.",
                                     " Fishermen mended their nets beside the pier.",
                                     " A cart full of hay blocked the narrow bridge."};
constexpr std::array hiddenAnswers{" violet anchor seven marble", " quiet tiger under copper",
                                   " frozen button near thunder"};
constexpr std::array fillerCounts{6, 16, 40};
constexpr int depthsPerLength = retrievalTrials / fillerCounts.size();

/// A text with a sentence hidden in it, the question for that, and the answer.
struct Haystack {
    TokenIds ids;
    /// Where the answer's tokens are in the hidden sentence, and where they are due again.
    std::int64_t hidden = 0;
    std::int64_t due = 0;

    std::int64_t length() const { return std::ssize(ids) - due; }
};

/// Unset if it is too long for the model.
std::optional<Haystack> haystackOf(int trial, const Workspace& workspace) {
    const int count = fillerCounts.at(trial / depthsPerLength);
    const int place = count * (2 * (trial % depthsPerLength) + 1) / (2 * depthsPerLength);
    const std::string cue = " The password for the north gate is";
    const auto* answer = hiddenAnswers.at(trial % hiddenAnswers.size());
    std::string before = "Notes from the town.", after = ".";
    for (int index = 0; index < count; ++index)
        (index < place ? before : after) += fillerSentences.at((trial + index) % fillerSentences.size());
    const auto prompt = concat(before, cue, answer, after, "\nWhat is the password for the north gate?", cue);
    const auto tokensOf = [&workspace](const std::string& text) {
        auto ids = openingTokens(workspace);
        std::ranges::copy(workspace.encoder().encodeBare(text).ids, std::back_inserter(ids));
        return ids;
    };
    Haystack haystack{tokensOf(prompt + answer), std::ssize(tokensOf(before + cue)), std::ssize(tokensOf(prompt))};
    return std::ssize(haystack.ids) > workspace.encoder().maxTokens() ? std::nullopt : std::optional(haystack);
}

/// Each head's share of the answer's tokens at which it looks most at that very token in the hidden sentence. Unset if
/// the model would not write the answer. Otherwise one pass over it is the same as decoding it greedily.
std::optional<HeadScores> retrieve(const Haystack& haystack, Pass pass) {
    const auto isFound = [&haystack](std::int64_t step, std::int64_t key) {
        return key >= haystack.hidden && key < haystack.hidden + haystack.length() &&
               haystack.ids[key] == haystack.ids[haystack.due + step];
    };
    HeadScores shares;
    const auto watch = [&](BranchTrace& branch) {
        const AttentionWeights weights(branch.projected, branch.plan);
        for (std::int64_t index = 0; const auto head : branch.attention->heads) {
            double found = 0;
            for (std::int64_t step = 0;
                 const auto key : toIndices(weights.block(0, haystack.due - 1, index++).argmax(1)))
                found += isFound(step++, key) ? 1 : 0;
            shares.set(head, found / static_cast<double>(haystack.length()));
        }
    };
    const Edits watching{.projected = watch};
    pass.edits = &watching;
    TokenBatch batch;
    batch.add(std::span(haystack.ids).first(haystack.ids.size() - 1));
    const auto written =
        bestOfEachRow(uncheckedLogitsOf(pass.variant.model(), encode(batch, pass).slice(0, haystack.due - 1)));
    return std::ranges::equal(written, std::span(haystack.ids).subspan(haystack.due)) ? std::optional(shares)
                                                                                      : std::nullopt;
}

} // namespace

Steps testRetrieval(BehaviourAnalysis& analysis, Context& context) {
    const auto& workspace = *analysis.subject.set;
    const Variant variant(widened(workspace.model()));
    std::map<HeadId, double> sums;
    int tried = 0, answered = 0;
    std::size_t longest = 0;
    for (int trial = 0; trial < retrievalTrials; ++trial) {
        if (const auto haystack = haystackOf(trial, workspace)) {
            ++tried;
            longest = std::max(longest, haystack->ids.size());
            if (const auto shares = retrieve(*haystack, {variant, context.cancellation()})) {
                ++answered;
                for (const auto& [head, share] : shares->values())
                    sums[head] += share;
            }
        }
        ++analysis.done;
        co_yield context.report("Testing retrieval");
    }
    for (const auto& [head, sum] : sums)
        analysis.of(Behaviour::Retrieval).set(head, sum / answered);
    analysis.notes.push_back(
        tried == 0      ? "Retrieval is not scored, as the limit on tokens leaves no room to hide a sentence."
        : answered == 0 ? concat("Retrieval is not scored, as the model found none of ", tried, " hidden sentences.")
                        : concat("Retrieval rests on the ", answered, " of ", tried,
                                 " hidden sentences that the model found, in texts of up to ", longest, " tokens."));
}

} // namespace headscope
