#pragma once

#include "engine/core/csv.h"
#include "widgets/look.h"

/// How estimates and the masks that they measure are spelt, on screen and in CSV.
namespace headscope {

/// Coloured only once the interval excludes zero.
Tone toneOfChange(const Estimate& estimate);
/// As in "−1.90 to −0.70"; empty without one.
QString spellInterval(const Estimate& estimate);
/// The interval of the first estimate, with its p-value once that is final.
QString describeUncertainty(const Evaluation& evaluation);
/// How many examples the figures rest on, and whether more are coming.
QString describeExtent(const Evaluation& evaluation, bool isRunning);
/// describeMask(), and what stands in for the heads, reference set included.
QString describeMaskInFull(const HeadMask& mask);
/// Its change with the 95% interval, as in "−1.30 (−1.90 to −0.70)".
QString describeChange(const Estimate& estimate);
/// Three digits, or "n/a".
QString shortNumber(std::optional<double> number);

/// As in "change in BLEU".
QString changeTitle(Metric metric);

} // namespace headscope
