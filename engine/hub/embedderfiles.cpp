#include "engine/hub/embedderfiles.h"

#include "engine/core/strings.h"
#include "engine/hub/hubcache.h"
#include "engine/hub/modelsource.h"

#include <algorithm>

namespace headscope {
namespace {

/// Calls `has` with each name that may be there, and returns those for which it is true.
std::vector<fs::path> embedderFilesWhere(const fs::path& folder, const std::function<bool(const fs::path&)>& has) {
    std::vector<fs::path> files;
    const auto take = [&](const fs::path& name) { return has(name) && !files.emplace_back(name).empty(); };
    if (folder.empty() || !take(modulesFileName))
        return files;
    take("sentence_bert_config.json");
    take("config_sentence_transformers.json");
    for (const auto& [kind, path] : embedderModules(folder))
        if (!path.empty() && take(path / "config.json") && kind == "Dense" && !take(path / "model.safetensors"))
            take(path / "pytorch_model.bin");
    return files;
}

} // namespace

std::vector<EmbedderModule> embedderModules(const fs::path& folder) {
    std::vector<EmbedderModule> modules;
    for (const auto& module : Config::readIfPresent(folder / modulesFileName).items()) {
        const auto path = module["path"].text("");
        if (!path.empty() && !isPlainName(path))
            module["path"].reject("should name a folder beside this file");
        modules.push_back({split(module["type"].text(), '.').back(), path});
    }
    return modules;
}

fs::path modulesFolder(const Checkpoint& checkpoint) {
    for (const auto& folder : {checkpoint.adapter, checkpoint.folder})
        if (!folder.empty() && fs::exists(folder / modulesFileName))
            return folder;
    return {};
}

bool hasPoolingModule(const Checkpoint& checkpoint) {
    const auto folder = modulesFolder(checkpoint);
    return !folder.empty() && std::ranges::count(embedderModules(folder), "Pooling", &EmbedderModule::kind) > 0;
}

Config modulesSettings(const Checkpoint& checkpoint) {
    const auto folder = modulesFolder(checkpoint);
    return folder.empty() ? Config() : Config::readIfPresent(folder / "config_sentence_transformers.json");
}

std::vector<fs::path> embedderFiles(const fs::path& folder) {
    return embedderFilesWhere(folder, [&folder](const fs::path& name) { return fs::exists(folder / name); });
}

void fetchEmbedderFiles(ModelSource& source) {
    embedderFilesWhere(source.folder(), [&source](const fs::path& name) { return source.fetch(name.string()); });
}

} // namespace headscope
