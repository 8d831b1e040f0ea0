#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/io/files.h"

#include <array>

namespace headscope {

/// What a checkpoint may hold besides config.json and its weights. All are fetched, and all are exported.
inline constexpr std::array companionFileNames{"generation_config.json",
                                               "tokenizer_config.json",
                                               "tokenizer.json",
                                               "special_tokens_map.json",
                                               "added_tokens.json",
                                               "vocab.txt",
                                               "vocab.json",
                                               "target_vocab.json",
                                               "spiece.model",
                                               "source.spm",
                                               "target.spm"};

/// The files in `folder` that make up its checkpoint.
std::vector<fs::path> checkpointFiles(const fs::path& folder);

struct CheckpointRequest {
    std::string model; ///< A folder or a Hub id.
    bool needsWeights = true;
    /// Sees the folder before any weights are downloaded, and throws to refuse the model.
    std::function<void(const fs::path&)> vet = [](const fs::path&) {};
    ProgressCallback progress = [](const Progress&) {};
    Cancellation cancellation;
};

/// The folder that holds the model, after downloading what a Hub id lacks in the cache.
fs::path locateCheckpoint(const CheckpointRequest& request);

} // namespace headscope
