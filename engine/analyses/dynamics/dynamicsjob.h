#pragma once

#include "engine/core/listener.h"
#include "engine/core/openrequest.h"
#include "engine/core/pace.h"
#include "engine/jobs/job.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

struct DynamicsRequest {
    /// Holds `checkpoint-N` folders.
    std::filesystem::path run;
    /// The data that ranks the heads, and how to open each checkpoint. It names no model.
    OpenRequest open;
    /// Without a path, that data is split.
    DataRequest evaluation;
    /// Its method, heads and evaluation set are ignored.
    PruneRequest pruning{.share = 0.9};
    /// Takes every so-manieth checkpoint, counting back from the last.
    int stride = 1;
};

/// Michel et al.'s pruning curve of one checkpoint. They are published in the order of training.
struct CheckpointCurve {
    std::filesystem::path folder;
    std::int64_t step = 0;
    std::optional<double> epoch;
    /// How many curves the run will have.
    int checkpoints = 0;
    std::string split;
    HeadLayout layout;
    HeadScores importance;
    /// Of which the shares are taken.
    int heads = 0;
    /// From no head removed on.
    std::vector<Evaluation> points;

    /// As in "epoch 3" or "step 500".
    std::string title() const;
    double shareOf(const Evaluation& point) const { return 1.0 * point.mask.count() / std::max(1, heads); }
};

/// The estimate as a share of its baseline, turned so that below 1 is worse. None where that is undefined.
std::optional<double> relativeScore(const Estimate& estimate);

std::unique_ptr<Job> createDynamicsJob(Pace pace, DynamicsRequest request, Listener<CheckpointCurve> listener);

} // namespace headscope
