#pragma once

#include "engine/core/decoding.h"
#include "engine/core/workspaceinfo.h"

namespace headscope {

/// What a mask did to one example. Larger is always worse.
enum class Damage {
    ChrfDrop,
    ChrfFromDense,
    ProbabilityDrop,
    Kl,
    LossRise,
    LogitDifferenceDrop,
    Shift,
    NdcgDrop,
    CosineDistance
};

struct DamageFacts {
    /// In JSON, as in "chrf_drop".
    std::string_view name;
    /// For people, as in "drop in sentence chrF".
    std::string_view title;
    /// The figure whose change it is. Empty where the dense model takes the place of answers.
    std::string_view scoreName;
    std::string_view scoreTitle;
    int decimals = 0;
};

/// Whether each example has one answer among several: a label, a choice or a word.
bool picksAnswer(const WorkspaceInfo& info);
Damage damageFor(const WorkspaceInfo& info);
const DamageFacts& factsOf(Damage damage);

struct SentenceRequest {
    HeadMask mask;
    DecodingOptions decoding;
    /// An evaluation in this metric makes the same pass, so the two share it. Unset: the task's main one.
    std::optional<Metric> sharesPassWith;
};

/// One model's answer to an example.
struct SentenceSide {
    std::string output;
    /// The figure that DamageFacts names.
    std::optional<double> score;
    /// A classifier's output index, and its probability.
    int label = 0;
    float confidence = 0;
    /// For a labelled classifier and for prompt contrasts.
    std::optional<bool> isRight;
};

enum class Flip { None, RightToWrong, WrongToRight, WrongToWrong, Unjudged };

/// As in "right to wrong"; empty for none.
std::string_view flipName(Flip flip);

struct SentenceRow {
    /// Into WorkspaceInfo::examples.
    int index = 0;
    SentenceSide before;
    SentenceSide after;
    /// Missing with no head off, and for a text too short to predict anything of.
    std::optional<double> damage;
    /// How the output, or a contrast's preferred answer, has changed.
    Flip flip = Flip::None;
    /// A labelled classifier's right output index.
    std::optional<int> gold;
    /// A contrast's answers, as the model reads them, or each choice's log-probability.
    std::string tokens;
};

/// The rows that are new since the request's last report. At the throughput pace one report holds them all.
struct SentenceReport {
    std::vector<SentenceRow> rows;
};

} // namespace headscope
