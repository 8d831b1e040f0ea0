#pragma once

#include "engine/hub/checkpoint.h"

namespace headscope {

class ModelSource;

inline constexpr auto modulesFileName = "modules.json";

/// One step of a sentence-transformers model.
struct EmbedderModule {
    /// Its class, as in "Pooling".
    std::string kind;
    /// Within the model's folder.
    fs::path path;
};

/// None if the folder has no modules.json.
std::vector<EmbedderModule> embedderModules(const fs::path& folder);
/// The checkpoint's folder whose modules pool, or an empty path.
fs::path embedderFolder(const Checkpoint& checkpoint);
/// The files that sentence-transformers keeps in that folder beside the model's, relative to it.
std::vector<fs::path> embedderFiles(const fs::path& folder);
void fetchEmbedderFiles(ModelSource& source);

} // namespace headscope
