#pragma once

#include "engine/model/model.h"

namespace headscope {

class InputEncoder;

/// Throws InputError unless llama.cpp would compute what the model does, on the same tokens.
void requireGgufCanHold(const Architecture& architecture, const InputEncoder& encoder);
/// From the files of a checkpoint in a shape for GGUF, in their types. `encoder` is its source's. Returns the bytes
/// written.
std::int64_t writeGguf(const Model& model, const InputEncoder& encoder, const fs::path& path,
                       const Cancellation& cancellation);

} // namespace headscope
