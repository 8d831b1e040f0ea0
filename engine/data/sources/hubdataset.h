#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/dataaddress.h"
#include "engine/core/listener.h"
#include "engine/data/sources/filechoice.h"

namespace headscope {

/// How a download of data is watched and stopped.
struct Downloading {
    Cancellation cancellation;
    ProgressCallback progress = [](const Progress&) {};
};

struct FolderChoice {
    fs::path folder;
    FileChoice choice;
};

/// Brings the files of that part of a data set into the Hugging Face cache. Throws InputError.
FolderChoice fetchHubDataset(const DataAddress& address, const Downloading& downloading,
                             std::vector<std::string>& notes);

} // namespace headscope
