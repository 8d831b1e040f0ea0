#pragma once

#include "engine/analyses/prune/prunejob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/exportbench.h"
#include "tests/support/pruneprobes.h"
#include "tests/support/shrinkprobes.h"

namespace headscope::test {

/// Searches count arithmetic, so that they choose the same on any machine, and report on the last quarter of the data.
struct ShrinkBench : ExportBench {
    using ExportBench::ExportBench;

    const WorkspaceInfo& info() const { return infoOf(workspace); }
    int examples() const { return static_cast<int>(info().examples.size()); }

    std::vector<PrunePoint> shrink(PruneRequest request) {
        request.evaluation = partOf(workspace, examples() - examples() / 4, examples() / 4);
        request.countsOperations = true;
        request.timed = {1, 16};
        request.decoding = fixture.decoding;
        if (request.metrics.empty())
            request.metrics = {Metric::Kl};
        std::vector<PrunePoint> points;
        notes.clear();
        for (auto& update :
             collect<PruneUpdate>(createPruneJob, partOf(workspace, 0, examples() - examples() / 4), request)) {
            notes += update.note.c_str();
            if (update.point)
                points.push_back(std::move(*update.point));
        }
        return points;
    }

    double measure(Metric metric, const WorkspaceHandle& set, const HeadMask& mask = {}) {
        return collect<Evaluation>(createEvaluationJob, set, EvaluationRequest{mask, {metric}, fixture.decoding})
            .back()
            .estimates.front()
            .value;
    }
    double divergenceOf(const HeadMask& mask) { return measure(Metric::Kl, workspace, mask); }
    double arithmeticSavedBy(const HeadMask& mask) const {
        return footprintOf(workspace, {}, 16).operations / footprintOf(workspace, mask, 16).operations;
    }

    QString notes;
};

} // namespace headscope::test
