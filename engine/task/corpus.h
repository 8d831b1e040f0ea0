#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/workspaceinfo.h"
#include "engine/text/tokenizer.h"

namespace headscope {

/// An example as the model reads it.
struct EncodedExample {
    /// Its place in the file's order.
    int index = 0;
    Encoding source;
    /// The first reference, or the one label.
    TokenIds target;
};

/// The examples in a seeded shuffle, so that every leading part is a fair sample. Adds notes to `info`.
std::vector<EncodedExample> encodeCorpus(WorkspaceInfo& info, const Tokenizer& tokenizer, int maxTokens,
                                         const Cancellation& cancellation);

} // namespace headscope
