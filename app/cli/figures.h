#pragma once

#include "app/cli/commands.h"
#include "engine/core/csv.h"
#include "engine/core/estimatecsv.h"
#include "engine/probe/statistics.h"

/// Figures that several commands print, in JSON, CSV and text.
namespace headscope::cli {

/// By kind, then [layer][head]; null where a head has no value.
Json toJson(const HeadScores& scores, const HeadLayout& layout);
/// A row per layer. `marks` follow their heads' values.
std::string toTable(const HeadScores& scores, const HeadLayout& layout, const HeadMask& mask,
                    const std::map<HeadId, std::string>& marks = {});

/// The names of the heads that are off.
Json namesOf(const HeadMask& mask);
Json toJson(const Ablation& ablation);
/// Adds `metrics`, and if it compares `baseline`, `delta`, `interval` and `p_value`, each keyed by metric.
void addEstimates(Json& json, const std::vector<Estimate>& estimates, bool compares);
std::string toTable(const std::vector<Estimate>& estimates, bool compares);

/// A text must not break the layout, nor send the terminal commands.
std::string oneLine(std::string text);

/// As in "-0.50 to +0.25"; empty without one.
std::string intervalText(const Estimate& estimate);
/// With three significant digits, or "n/a".
std::string shortNumber(std::optional<double> number);

} // namespace headscope::cli
