#include "engine/io/checkpoint.h"

#include "engine/core/errors.h"
#include "engine/io/hub.h"
#include "engine/io/tensorstore.h"

namespace headscope {

std::vector<fs::path> companionFiles(const Checkpoint& checkpoint) {
    std::vector<fs::path> files;
    for (const char* name : companionFileNames)
        if (fs::exists(checkpoint.tokenizer / name))
            files.push_back(checkpoint.tokenizer / name);
    return files;
}

std::vector<fs::path> checkpointFiles(const Checkpoint& checkpoint) {
    const auto& folder = checkpoint.folder;
    auto files = companionFiles(checkpoint);
    files.push_back(folder / "config.json");
    const TensorStore weights(folder);
    for (const auto& name : weights.fileNames())
        files.push_back(folder / name);
    return files;
}

Checkpoint locateCheckpoint(const CheckpointRequest& request) {
    if (request.model.empty())
        throw InputError("No model is named. Give a checkpoint folder or a Hub id such as google-t5/t5-small.");
    const fs::path path = request.model;
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
        if (!fs::exists(path / "config.json"))
            throw InputError(request.model, " has no config.json. Choose the folder that save_pretrained() wrote.");
        request.vet({path, path});
        return {fs::canonical(path), fs::canonical(path)};
    }
    if (fs::exists(path, ignored))
        throw InputError(request.model, " is a file. Choose the checkpoint's folder, which holds config.json.");
    if (!isHubId(request.model))
        throw InputError("There is no folder ", request.model, ". Give a checkpoint folder or a Hub id such as ",
                         "google-t5/t5-small.");
    const auto folder = fetchFromHub(request);
    return {folder, folder};
}

} // namespace headscope
