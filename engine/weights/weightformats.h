#pragma once

#include "engine/weights/tensorstore.h"

namespace headscope {

using TensorIndex = std::map<std::string, StoredTensor>;

/// Both check that every tensor lies within the file, and read none.
TensorIndex indexSafetensors(const fs::path& path);
/// What torch.save() wrote, as a zip archive or in the layout of PyTorch before 1.6.
TensorIndex indexTorchFile(const fs::path& path);

/// All that precedes the tensors' bytes, which are to follow in this order. Only types, shapes and sizes are read.
std::string safetensorsHeader(const std::vector<std::pair<std::string, StoredTensor>>& tensors);

/// Bytes per element of a type as safetensors spells it; zero if it is unknown.
std::uint64_t elementSizeOf(const std::string& type);
/// What the tensor's type and shape call for.
std::uint64_t logicalBytesOf(const StoredTensor& tensor);
/// A name from a file, made fit for a one-line message.
std::string printable(std::string_view name);

/// Of a safetensors header, a pickle or a zip directory. This is safetensors' own limit.
inline constexpr std::uint64_t largestHeader = 100'000'000;
inline constexpr std::size_t mostDimensions = 32;

} // namespace headscope
