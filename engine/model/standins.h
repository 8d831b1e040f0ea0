#pragma once

#include "engine/model/pass.h"
#include "engine/model/tokenbatch.h"

namespace headscope {

/// What replaces the heads that are off, for one batch's way through one stack.
class StandIns {
public:
    /// `first` is the first layer that will run. Throws InputError where patching has no corrupted prompts.
    StandIns(const TokenBatch& batch, LayerId first, const Pass& pass);

    /// The layer's outputs, a row per token or one for all; undefined for zeros. `keptRows` chooses tokens if defined.
    Tensor of(LayerId layer, const Tensor& keptRows) const;

private:
    void runCorruptedPrompts(const TokenBatch& batch, LayerId first, const Pass& pass);

    const Replacements* m_replacements;
    Tensor m_donorRows;
    std::map<LayerId, Tensor> m_patches;
};

} // namespace headscope
