#pragma once

#include "engine/model/pass.h"
#include "engine/model/tokenbatch.h"

namespace headscope {

/// The residual stream as it enters a layer of a stack. Past the last layer it is that stack's output.
struct Stream {
    int layer = 0;
    Tensor states;
    /// What that layer's self-attention heads make of it, before their gates. May be undefined.
    Tensor heads;
};

/// A store of what each layer's heads put out on a batch's corrupted prompts. Unset: there is none.
struct CorruptedHeads {
    /// Undefined if it lacks them.
    std::function<Tensor(int layer)> find;
    std::function<void(int layer, const Tensor& heads)> keep;
};

struct StackOptions {
    /// Skips the layers before this stream's, and with its heads that layer's attention. No tape or KV cache is filled
    /// for what is skipped.
    Stream resumeFrom;
    /// Sees the stream after each layer that ran.
    std::function<void(const Stream&)> onStream;
    /// Stops before this layer.
    int endLayer = std::numeric_limits<int>::max();
    /// Sees the heads of each layer that ran.
    std::function<void(int layer, const Tensor& heads)> onHeads;
    /// If defined, the tokens in place of the batch's: the device has them before the host does.
    Tensor ids;
    /// Spares patching its run on the corrupted prompts.
    CorruptedHeads corruptedHeads;
};

/// Runs the stack that reads the input: the encoder, or a decoder that stands alone. The result is [tokens, width],
/// or where poolsEarly(), only each sentence's first token: [sentences, width].
Tensor encode(const TokenBatch& batch, const Pass& pass, const StackOptions& options = {});
bool poolsEarly(const Pass& pass);

/// The keys and values that a decoder reads, each [rows, 2 * heads * head size] per layer.
struct DecoderMemory {
    std::vector<Tensor> source;
    /// A KV cache, into which new tokens are written. Empty when whole sentences are decoded at once.
    std::vector<Tensor> written;
};

/// Where each sentence of a decoder batch has its rows in the memory.
struct MemoryRows {
    std::int64_t firstSource = 0;
    std::int64_t sources = 0;
    std::int64_t firstWritten = 0;
    /// As in AttentionSpan.
    std::uint64_t sourceKey = 0;
    int lane = 0;
};

/// Undefined for the layers that the options skip.
std::vector<Tensor> projectSource(const Model& model, const Tensor& encoded, const StackOptions& options = {});
Tensor decode(const TokenBatch& batch, const DecoderMemory& memory, const std::vector<MemoryRows>& rows,
              const Pass& pass, const StackOptions& options = {});
/// Teacher forcing: sentence i of `targets` attends to sentence i of `sources`.
Tensor decodeWhole(const TokenBatch& targets, const TokenBatch& sources, const Tensor& encoded, const Pass& pass,
                   const StackOptions& options = {});

} // namespace headscope
