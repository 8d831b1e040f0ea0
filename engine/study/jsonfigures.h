#pragma once

#include "engine/core/evaluation.h"
#include "engine/core/headscores.h"

#include <nlohmann/json.hpp>

namespace headscope {

/// Figures that several results have, as --json spells them.

using OrderedJson = nlohmann::ordered_json;

template <typename Value>
OrderedJson valueOrNull(const std::optional<Value>& value) {
    return value ? OrderedJson(*value) : OrderedJson();
}

/// By kind, then [layer][head]; null where a head has no value.
OrderedJson toJson(const HeadScores& scores, const HeadLayout& layout);
OrderedJson toJson(const Ablation& ablation);
/// The names of the heads that are off.
OrderedJson namesOf(const HeadMask& mask);
/// Adds `metrics`, and if it compares `baseline`, `delta`, `interval` and `p_value`, each keyed by metric.
void addEstimates(OrderedJson& json, const std::vector<Estimate>& estimates, bool compares = true);

} // namespace headscope
