#pragma once

#include "engine/model/architecture.h"
#include "engine/model/tensor.h"
#include "engine/model/tokenbatch.h"

namespace headscope {

/// The token that stands for a sentence, where one does.
std::int64_t pooledPosition(const OutputDescription& output, std::span<const TokenId> ids);
/// Whether the states of all tokens enter.
bool poolsAllTokens(const OutputDescription& output);
/// A row for each sentence. `rows` has those of pooledPosition().
Tensor pool(const OutputDescription& output, const Tensor& states, const TokenBatch& batch,
            const std::vector<std::int64_t>& rows);

} // namespace headscope
