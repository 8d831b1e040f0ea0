#include "engine/core/headscores.h"

#include <cmath>

namespace headscope {

std::optional<double> HeadScores::at(HeadId head) const {
    const auto found = m_values.find(head);
    return found == m_values.end() ? std::nullopt : std::optional(found->second);
}

HeadScores HeadScores::normalisedPerLayer(Norm norm) const {
    std::map<LayerId, double> totals;
    for (const auto& [head, value] : m_values)
        totals[head.layer] += norm == Norm::Sum ? value : value * value;
    HeadScores shares;
    for (const auto& [head, value] : m_values)
        if (const double total = totals[head.layer]; total > 0)
            shares.set(head, value / (norm == Norm::Sum ? total : std::sqrt(total)));
    return shares;
}

std::string_view scoreName(ScoreKind kind) {
    constexpr std::array<std::string_view, allScoreKinds.size()> names{"importance", "lrp", "confidence", "attnlrp"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view scoreTitle(ScoreKind kind) {
    constexpr std::array<std::string_view, allScoreKinds.size()> titles{"Importance", "LRP relevance", "Confidence",
                                                                        "AttnLRP"};
    return titles.at(static_cast<std::size_t>(kind));
}

HeadScores scaledScores(const HeadScores& raw, ScoreKind kind) {
    using Norm = HeadScores::Norm;
    return kind == ScoreKind::Confidence
               ? raw
               : raw.normalisedPerLayer(kind == ScoreKind::Importance ? Norm::Euclidean : Norm::Sum);
}

std::string_view scaleName(ScoreKind kind, bool isRaw) {
    return isRaw || kind == ScoreKind::Confidence ? "raw"
           : kind == ScoreKind::Importance        ? "layer_norm"
                                                  : "layer_share";
}

} // namespace headscope
