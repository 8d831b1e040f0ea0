#pragma once

#include "engine/model/model.h"

namespace headscope {

/// Throws InputError unless it reads a text in one pass: a classifier, a scorer, a tagger or an embedder.
void requireOnnxCanHold(const Architecture& architecture);
/// In the model's precision, which is fp32 or int8. Returns the bytes written.
std::int64_t writeOnnx(const Model& model, const fs::path& path, const Cancellation& cancellation);

} // namespace headscope
