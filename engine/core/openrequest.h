#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/device.h"
#include "engine/core/evaluation.h"
#include "engine/core/modeloptions.h"

namespace headscope {

/// Whether a causal language model reads its start token before each text.
enum class StartToken { AsTokenizer, Add, Omit };

struct ChatOptions {
    /// Whether the model's chat template applies. Unset: to a conversation or a typed text, if there is one.
    std::optional<bool> usesTemplate;
    /// The first message of each conversation that has no such message of its own.
    std::optional<std::string> system;
    bool operator==(const ChatOptions&) const = default;
};

struct OpenRequest {
    /// A checkpoint folder or a Hub id.
    std::string model;
    /// Without a path, the workspace serves inspection and export only.
    DataOptions data;
    /// Put before each source text, exactly as given.
    std::string prefix;
    /// "auto", "cpu", "cuda" or "cuda:N".
    std::string device = "auto";
    /// Fixes the shuffle behind running estimates, and samples.
    std::uint64_t seed = 0;
    /// Room for cached residual streams. Unset: a quarter of the device's free memory, on the CPU up to 2 GiB.
    std::optional<std::int64_t> cacheBytes;
    ModelOptions modelOptions;
    /// Inputs are cut to so many tokens. Zero: the model's limit.
    int maxLength = 0;
    /// Unset: the one that suits the references' script.
    std::optional<BleuTokenizer> bleuTokenizer;
    StartToken startToken = StartToken::AsTokenizer;
    /// Unset: on a GPU that supports it the checkpoint's own half precision, and otherwise fp32.
    std::optional<Precision> precision;
    ChatOptions chat;
};

/// Another test set for a model that is open.
struct DataRequest {
    DataOptions data;
    std::string prefix;
    /// As in ModelOptions. Empty: the first set's.
    std::string sourceLanguage;
    std::string targetLanguage;
};

} // namespace headscope
