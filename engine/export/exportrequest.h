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
    /// Heads, units and layers are cut out of the tensors.
    Compact,
    /// The smallest shape that holds the model and that its family's config can state.
    Stock,
    /// These two are converted from a compact checkpoint.
    Onnx,
    Gguf
};

inline bool isConverted(ExportFormat format) {
    return format == ExportFormat::Onnx || format == ExportFormat::Gguf;
}

/// Those that it holds without padding.
inline Shapes shapesOf(ExportFormat format) {
    return format == ExportFormat::Stock ? Shapes::Stock : format == ExportFormat::Gguf ? Shapes::Gguf : Shapes::Any;
}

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
    /// A paired timing of the mask's cut, if one was taken. An export that is measured is timed itself, on that batch.
    std::optional<Speed> speed;
    /// For ONNX: the layers' products are in int8.
    bool isInt8 = false;

    /// A stock or GGUF file in two types would run in the wider, and so be slower.
    bool roundsToSourceType() const { return keepsSourceType || shapesOf(format) != Shapes::Any; }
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
    /// Likewise, unless it is compatible.
    std::optional<Speed> speed;
    /// What the card gives first, with the folder filled in: Python, or for GGUF a shell's command.
    std::string loadingCode;
};

} // namespace headscope
