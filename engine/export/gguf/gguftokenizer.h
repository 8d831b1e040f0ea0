#pragma once

#include "engine/export/gguf/gguffile.h"
#include "engine/task/inputencoder.h"

namespace headscope {

/// Adds the vocabulary, the special tokens and any chat template. Throws InputError for a tokenizer that llama.cpp
/// would split otherwise.
void addTokenizer(GgufFile& file, const InputEncoder& encoder);

} // namespace headscope
