#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/core/requests.h"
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

/// The folders in which a model's parts lie.
struct Checkpoint {
    /// Holds config.json and the weights; for an adapter, its base's.
    fs::path folder;
    fs::path tokenizer;
    /// A PEFT adapter, to be merged into the weights. Empty if there is none.
    fs::path adapter;
};

/// The tokenizer's and the generation files. No two have one name.
std::vector<fs::path> companionFiles(const Checkpoint& checkpoint);
/// Every file that makes up the checkpoint.
std::vector<fs::path> checkpointFiles(const Checkpoint& checkpoint);

struct CheckpointRequest {
    std::string model; ///< A folder or a Hub id.
    bool needsWeights = true;
    /// Sees the checkpoint before any weights but an adapter's are downloaded, and throws to refuse the model.
    std::function<void(const Checkpoint&)> vet = [](const Checkpoint&) {};
    ProgressCallback progress = [](const Progress&) {};
    Cancellation cancellation;
    ModelOptions options;
};

/// Downloads what a Hub id lacks in the cache.
Checkpoint locateCheckpoint(const CheckpointRequest& request);

} // namespace headscope
