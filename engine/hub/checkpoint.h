#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/core/modeloptions.h"
#include "engine/io/files.h"

#include <array>

namespace headscope {

/// What a checkpoint may hold besides config.json and its weights. They are fetched in this order, vocabularies last,
/// so that an interrupted download never looks like a whole tokenizer.
inline constexpr std::array companionFileNames{"generation_config.json",
                                               "tokenizer_config.json",
                                               "special_tokens_map.json",
                                               "added_tokens.json",
                                               "chat_template.jinja",
                                               "merges.txt",
                                               "target_vocab.json",
                                               "target.spm",
                                               "tokenizer.json",
                                               "vocab.txt",
                                               "vocab.json",
                                               "spiece.model",
                                               "sentencepiece.bpe.model",
                                               "tokenizer.model",
                                               "spm.model",
                                               "source.spm"};

/// Beside the tokenizer's files, where a model has several templates.
inline constexpr auto chatTemplatesFolder = "additional_chat_templates";

/// The folders in which a model's parts lie.
struct Checkpoint {
    /// Holds config.json and the weights; for an adapter, its base's.
    fs::path folder;
    fs::path tokenizer;
    /// A PEFT adapter, to be merged into the weights. Empty if there is none.
    fs::path adapter;
    /// For the user: where a cached copy served that may be out of date or incomplete.
    std::vector<std::string> notes;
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
    /// As `vet`, but before the tokenizer is looked for, so that an unsupported model is refused as such.
    std::function<void(const Checkpoint&)> vetConfig = [](const Checkpoint&) {};
};

/// Downloads what a Hub id lacks in the cache. If a download fails and an older copy serves, that is vetted too.
Checkpoint locateCheckpoint(const CheckpointRequest& request);

} // namespace headscope
