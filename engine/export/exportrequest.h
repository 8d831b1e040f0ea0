#pragma once

#include "engine/core/decoding.h"
#include "engine/core/evaluation.h"
#include "engine/core/headline.h"
#include "engine/core/heldout.h"
#include "engine/core/speed.h"

#include <filesystem>

namespace headscope {

enum class ExportFormat {
    /// The original shapes, which stock Transformers loads.
    Compatible,
    /// The heads are cut out of the tensors.
    Compact
};

struct ExportRequest {
    HeadMask mask;
    /// Must be new or empty.
    std::filesystem::path folder;
    ExportFormat format = ExportFormat::Compatible;
    /// Rounds changed weights to the type in which the source stores them. Otherwise they are written in fp32.
    bool keepsSourceType = false;
    /// For the model card: how the heads were chosen, in a sentence or a few.
    std::string origin;
    /// Whether the reloaded export is measured on the workspace's data, if it has any.
    bool measures = false;
    /// Whether that data had a part in choosing the mask or fitting the weights, which flatters the figures.
    bool dataChoseMask = true;
    /// Empty: the task's main one, and those that cost nothing more.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// The texts that made the model. The measurement leaves them out, unless the data has no others.
    TextSet leftOut;
    Headline headline;
    /// A paired timing of these heads cut out, if one was taken.
    std::optional<Speed> speed;
};

struct ExportReport {
    std::filesystem::path folder;
    std::int64_t parameters = 0;
    std::int64_t bytes = 0;
    /// Between the reloaded export and the masked model.
    double maxLogitDifference = 0;
    ExportFormat format = ExportFormat::Compatible;
    /// Of the reloaded export against the original model, if it was measured.
    std::optional<Evaluation> evaluation;
    Headline headline;
};

} // namespace headscope
