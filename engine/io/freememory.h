#pragma once

#include <cstdint>

namespace headscope {

/// Bytes that the process can still take before the kernel, or its control group, kills it.
std::int64_t freeMemory();

} // namespace headscope
