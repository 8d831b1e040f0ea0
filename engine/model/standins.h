#pragma once

#include "engine/model/transformer.h"

namespace headscope {

/// What replaces the heads that are off, for one batch's way through one stack.
class StandIns {
public:
    /// `first` is the first layer that will run. Throws InputError where patching has no corrupted prompts.
    StandIns(const TokenBatch& batch, LayerId first, const Pass& pass, const CorruptedHeads& store = {});

    /// The layer's outputs, a row per token or one for all; undefined for zeros. `keptRows` chooses tokens if defined.
    Tensor of(LayerId layer, const Tensor& keptRows) const;
    /// The variant's gates of the layer, with a row for each token where they depend on the position.
    Tensor gatesOf(const Attention& attention, const Variant& variant, const Tensor& keptRows) const;

private:
    void runCorruptedPrompts(const TokenBatch& batch, LayerId first, const Pass& pass, const CorruptedHeads& store);

    const Replacements* m_replacements;
    Tensor m_donorRows;
    std::map<LayerId, Tensor> m_patches;
    /// As rowsAt() gives them.
    std::map<HeadId, Tensor> m_placedRows;
};

/// For each head, [tokens, 1]: whether its places switch it off at the token.
std::map<HeadId, Tensor> rowsAt(const std::map<HeadId, PlaceSet>& places, const TokenBatch& batch, const Model& model);

} // namespace headscope
