#pragma once

namespace headscope {

/// Beside config.json, it marks a compact checkpoint and lists the heads that its tensors hold.
inline constexpr const char* manifestFileName = "kept_heads.json";

} // namespace headscope
