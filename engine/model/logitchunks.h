#pragma once

#include <algorithm>
#include <cstdint>

namespace headscope {

/// How many logits are computed at once, so that a large vocabulary takes bounded memory. At least 64 rows.
inline std::int64_t logitsPerChunk(std::int64_t outputs, bool isOnCpu) {
    return std::max<std::int64_t>(isOnCpu ? 8'000'000 : 128'000'000, 64 * outputs);
}

} // namespace headscope
