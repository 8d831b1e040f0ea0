#pragma once

#include "engine/hub/checkpoint.h"
#include "engine/io/config.h"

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
/// The checkpoint's folder that sentence-transformers saved, or an empty path.
fs::path modulesFolder(const Checkpoint& checkpoint);
bool hasPoolingModule(const Checkpoint& checkpoint);
/// Empty where sentence-transformers did not save the model.
Config modulesSettings(const Checkpoint& checkpoint);
/// The files that sentence-transformers keeps in that folder beside the model's, relative to it.
std::vector<fs::path> embedderFiles(const fs::path& folder);
void fetchEmbedderFiles(ModelSource& source);

} // namespace headscope
