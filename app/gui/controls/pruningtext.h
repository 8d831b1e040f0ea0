#pragma once

#include "engine/analyses/prune/pruningcurve.h"
#include "engine/api/session.h"
#include "widgets/look.h"

/// How pruning runs and their points are spelt.
namespace headscope {

/// In plain words, as in "Importance, scored once".
QString plainTitleOf(PruneMethod method);
QString plainTitleOf(const PruningCurve& curve);
/// As in "keep 10", "λ 0.05" or "control".
QString targetTitle(const GateTarget& target);

/// As in "67.0M parameters, 267.8 MB".
QString describeFootprint(const Footprint& footprint);
/// Two short words for the same.
QString abbreviateFootprint(const Footprint& footprint);
/// What removing all these heads saves.
QString describeSavings(const WorkspaceHandle& workspace, const std::set<HeadId>& heads);
Tone toneOf(const Headline& headline);
/// As in "BLEU 26.10 (−0.30; 95%: −0.60 to +0.10)".
QString describeEstimate(const Estimate& estimate);
/// Its heads, quality, size and, if there is one, timing: a line each.
QStringList describePoint(const PruningCurve& curve, const CurvePoint& point, Metric metric,
                          const std::optional<Speed>& speed);

} // namespace headscope
