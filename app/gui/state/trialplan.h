#pragma once

#include "engine/api/session.h"
#include "engine/core/csv.h"
#include "engine/study/study.h"

#include <QString>

namespace headscope {

/// One trial for each of some heads.
struct TrialPlan {
    Experiment experiment = Experiment::HeadOff;
    WorkspaceHandle workspace;
    Metric metric = Metric::Accuracy;
    /// As asked for: zero, or more than there are, takes all.
    int sample = 0;
    /// What the trials start from and are compared with. It carries the kind of ablation.
    HeadMask base;
    DecodingOptions decoding;
    /// For slicesOf(); empty for none.
    std::string sliceKey;
    std::vector<HeadId> heads;

    int examples() const;
    bool isSample() const;
    /// False for a translator's loss, agreement and KL, which need no search and so cost far less.
    bool makesOutputs() const;
    /// Whether a trial of one answers the other, given the same head, metric and slices.
    bool hasSameConditions(const TrialPlan& other) const;
    TrialsRequest request() const;
    bool operator==(const TrialPlan&) const = default;
};

/// Those of the layout's heads that the mask leaves on.
std::vector<HeadId> headsLeftOn(const HeadLayout& layout, const HeadMask& mask);

/// As in "change in BLEU".
QString changeTitle(Metric metric);
/// As in "sample of 256 in 872 examples".
QString describeExamples(const TrialPlan& plan);
/// As in "ablation: zero; against the original model; beam 4".
QString describeConditions(const TrialPlan& plan);
/// With the same in further columns.
CsvTable withConditions(CsvTable table, const TrialPlan& plan);

} // namespace headscope
