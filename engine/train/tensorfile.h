#pragma once

#include "engine/io/files.h"
#include "engine/model/tensor.h"

namespace headscope {

/// A model's file may hold no tensor but its own.
enum class Checksum { With, Without };

/// As safetensors, atomically. They are fp32 or bytes, on any device.
void writeTensorFile(const fs::path& path, const NamedTensors& tensors, Checksum checksum);
/// Fills each of `tensors` from the one of its name. Throws InputError if the file lacks it or has another shape.
void readTensorFile(const fs::path& path, const NamedTensors& tensors);

/// Text travels in the same file as a tensor of bytes, so that one rename replaces both.
Tensor tensorOfText(const std::string& text);
std::string readTextTensor(const fs::path& path, const std::string& name);

} // namespace headscope
