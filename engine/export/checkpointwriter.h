#pragma once

#include "engine/model/variant.h"

namespace headscope {

/// Writes the variant into `folder` as safetensors in the original shapes, with its config, tokenizer and generation
/// files. Gates are folded into the output projections, an adapter is merged, and heads that were cut out return as
/// zeros. Names, types and shards stay as they were, except that what an adapter changed is fp32.
void writeCheckpoint(const Variant& variant, const fs::path& folder, const Cancellation& cancellation,
                     const ProgressCallback& progress);

} // namespace headscope
