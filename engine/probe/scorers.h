#pragma once

#include "engine/core/headscores.h"
#include "engine/core/ranks.h"
#include "engine/probe/tracedbatch.h"

namespace headscope {

/// Sums per head and a weight per layer. Sums of different batches merge, and their quotient is the score.
class HeadSums {
public:
    /// `sums` has one element per head.
    void add(const Attention& attention, std::span<const float> sums, double weight);
    HeadSums& operator+=(const HeadSums& other);
    /// Adds the other ranks' sums.
    void merge(Ranks& ranks, const HeadLayout& layout, const Cancellation& cancellation);
    /// Leaves out heads that are off and layers without weight.
    HeadScores means(const HeadMask& mask) const;

private:
    std::map<HeadId, double> m_sums;
    std::map<LayerId, double> m_weights;
};

/// The same for one batch. They stay on the device until all are known, so that no layer waits for it.
class PendingSums {
public:
    /// `sums` has one element per head, and `weight` has one.
    void add(const Attention& attention, const Tensor& sums, const Tensor& weight);
    void add(const Attention& attention, const Tensor& sums, double weight);
    /// Throws if one is not finite.
    HeadSums read() const;

private:
    std::vector<const Attention*> m_layers;
    std::vector<Tensor> m_values;
};

struct ScoreSums {
    HeadSums score;
    /// For importance the guess of what zeroing a head changes, and for AttnLRP the relevance with its sign.
    HeadSums signedScore;
};

// Where the items are prompt contrasts, the logit difference takes the place of the loss or the top prediction.

/// Michel et al.: the magnitude of the gradient of each sentence's loss with respect to a gate on the head.
ScoreSums sumImportance(const std::vector<Item>& items, Pass pass);
/// As in their code: the same with a gate for each token.
ScoreSums sumTokenImportance(const std::vector<Item>& items, Pass pass);
/// Voita et al.: each head's share of the relevance of the top prediction at each item's last target position.
ScoreSums sumRelevance(const std::vector<Item>& items, Pass pass);
/// Achtibat et al.: the magnitude of each head's relevance for the same prediction.
ScoreSums sumAttnLrp(const std::vector<Item>& items, Pass pass);
/// Voita et al.: each token's largest attention weight, special tokens and the task prefix left out.
ScoreSums sumConfidence(const std::vector<Item>& items, Pass pass);

} // namespace headscope
