#pragma once

#include "engine/io/files.h"
#include "engine/train/training.h"
#include "engine/train/vocabularytraining.h"

namespace headscope {

/// Throws InputError if no model has that shape. Returns about how many weights it has.
std::int64_t requireValid(const ModelShape& shape);

/// Writes a Marian checkpoint with random weights into an empty folder. It is a
/// compact one if some layer has fewer heads.
void writeFreshModel(const fs::path& folder, const ScratchRequest& request, const TrainedVocabulary& vocabulary);

} // namespace headscope
