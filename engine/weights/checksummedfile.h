#pragma once

#include "engine/weights/weightformats.h"

/// Safetensors files whose last tensor is the SHA-256 of all bytes before it.
namespace headscope {

using WriteBytes = std::function<void(std::string_view)>;

/// Replaces the file whole or not at all. `writeTensors` hands over the tensors' bytes, in the order of `entries`.
void writeWithChecksum(const fs::path& path, std::vector<std::pair<std::string, StoredTensor>> entries,
                       const std::function<void(const WriteBytes&)>& writeTensors);

/// Reads the whole file. Throws InputError, which ends in `remedy`, if it is damaged. False if it has no checksum.
bool verifyChecksum(const fs::path& path, const TensorIndex& tensors, std::string_view remedy);

} // namespace headscope
