#pragma once

#include "engine/core/headmask.h"
#include "engine/core/slice.h"

#include <cstdint>
#include <optional>

namespace headscope {

/// A value per head. A head that is off, or whose value is undefined, has none.
class HeadScores {
public:
    enum class Norm { Sum, Euclidean };

    void set(HeadId head, double value) { m_values[head] = value; }
    std::optional<double> at(HeadId head) const;
    const std::map<HeadId, double>& values() const { return m_values; }

    /// Each layer divided by its norm. A layer of zeros has no shares, so its heads lose their values.
    HeadScores normalisedPerLayer(Norm norm) const;

private:
    std::map<HeadId, double> m_values;
};

enum class ScoreKind { Importance, Relevance, Confidence, AttnLrp };

inline constexpr std::array allScoreKinds{ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::AttnLrp,
                                          ScoreKind::Confidence};

/// "importance", "lrp", "attnlrp" or "confidence".
std::string_view scoreName(ScoreKind kind);
/// As in "LRP relevance".
std::string_view scoreTitle(ScoreKind kind);
/// As ScoreMap::scaled.
HeadScores scaledScores(const HeadScores& raw, ScoreKind kind);
/// For files: "raw", "layer_norm" or "layer_share".
std::string_view scaleName(ScoreKind kind, bool isRaw);

struct ScoreRequest {
    ScoreKind kind = ScoreKind::Importance;
    HeadMask mask;
    /// Scores a seeded sample of so many examples; zero takes all.
    int examples = 0;
    /// LRP on a translator or a language model samples so many target positions instead.
    int targetPositions = 256;
    /// Importance only: takes the gradient's magnitude at each token, as Michel et al.'s code does.
    bool isPerToken = false;
    /// Scores only these examples.
    std::optional<Slice> slice;
};

/// The running mean of one score.
struct ScoreMap {
    ScoreKind kind = ScoreKind::Importance;
    HeadMask mask;
    HeadScores raw;
    /// Importance over its layer's L2 norm, either relevance summing to 1 per layer, confidence unchanged.
    HeadScores scaled;
    /// Importance only: the first-order change in loss, or in a contrast's logit difference, if the head alone were
    /// zeroed.
    HeadScores lossChangeGuess;
    std::int64_t done = 0;
    std::int64_t total = 0;
    /// What `total` was drawn from.
    std::int64_t available = 0;
    /// What the counts count: "examples" or "target positions".
    std::string unit;
    /// As requested. The slice's name is empty for the whole set.
    bool isPerToken = false;
    std::string slice;
    /// AttnLRP only: the mean with its sign, where `raw` is the mean magnitude.
    HeadScores signedMean;

    bool isComplete() const { return done == total; }
};

} // namespace headscope
