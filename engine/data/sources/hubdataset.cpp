#include "engine/data/sources/hubdataset.h"

#include "engine/core/strings.h"
#include "engine/hub/hub.h"
#include "engine/hub/hubclient.h"
#include "engine/io/textfile.h"

#include <algorithm>

namespace headscope {
namespace {

/// The server's names become paths in the cache.
bool leavesItsFolder(const std::string& file) {
    return std::ranges::any_of(split(file, '/'), [](const std::string& part) { return part.empty() || part == ".."; });
}

/// Before anything is downloaded, since a split may have terabytes.
void requireSmallDownload(const DataAddress& address, const ModelSource& source, const std::vector<std::string>& files,
                          const Downloading& downloading) {
    if (!source.obstacle().empty())
        return;
    HubClient client(downloading.cancellation, downloading.progress);
    std::uint64_t bytes = 0;
    for (const auto& file : files) {
        try {
            bytes +=
                source.holds(file)
                    ? fs::file_size(source.folder() / file)
                    : std::min(client.describe({source.name(), source.folder().filename(), file}, Patience::None).size,
                               DataLimits::fileBytes + 1);
        } catch (const NetworkError&) {
            // The download has more patience, and says what is wrong.
            return;
        }
        if (bytes > DataLimits::fileBytes)
            throw InputError(
                address.repository, ':', address.part, " is larger than the limit of ", DataLimits::fileBytes >> 30,
                " GiB for a test set. Choose a smaller split, or one file: ", address.repository, ':', files.front());
    }
}

FileChoice chooseHubFiles(const DataAddress& address, ModelSource& source) {
    auto files = source.listedFiles();
    const bool isListed = !files.empty();
    if (!isListed)
        files = filesBelow(source.folder());
    std::erase_if(files, leavesItsFolder);
    const auto readCard = [&source] {
        return source.fetch(datasetCardName) ? readFile(source.folder() / datasetCardName) : "";
    };
    // A file that is named needs no list.
    if (!isListed && !leavesItsFolder(address.part) && fs::path(address.part).has_extension() &&
        source.fetch(address.part))
        return {{address.part}};
    const auto name = address.repository + (address.revision.empty() ? "" : '@' + address.revision);
    try {
        return chooseFiles({name, files, readCard}, address.part);
    } catch (const InputError& error) {
        if (!isListed && source.obstacle().empty())
            throw InputError("The Hub gives no list of the files of ", name, ". Name one: ", name, ":FILE");
        if (!isListed)
            throw InputError(source.obstacle(), " In the cache, ", error.what());
        if (std::ranges::count(files, fs::path(address.repository).filename().string() + ".py") > 0)
            throw InputError(name,
                             " is made by a Python script, which Headscope does not run. Try the Hub's own copy: ",
                             address.repository, "@refs/convert/parquet:", address.part);
        throw;
    }
}

} // namespace

FolderChoice fetchHubDataset(const DataAddress& address, const Downloading& downloading,
                             std::vector<std::string>& notes) {
    if (!isHubId(address.repository) || address.repository.find('/') == std::string::npos)
        throw InputError("'", excerpt(address.repository), "' is not a data set's id. Write it as owner/name:split.");
    const CheckpointRequest request{
        .needsWeights = false, .progress = downloading.progress, .cancellation = downloading.cancellation};
    Hub hub(request);
    while (true) {
        try {
            const auto source = hub.open("datasets/" + address.repository, address.revision);
            const auto choice = chooseHubFiles(address, *source);
            requireSmallDownload(address, *source, choice.files, downloading);
            for (const auto& file : choice.files)
                if (!source->fetch(file))
                    throw InputError("The Hub lists ", file, " in ", address.repository,
                                     ", but does not have it. Try again later.");
            hub.recordRevisions();
            std::ranges::move(hub.notes(), std::back_inserter(notes));
            return {source->folder(), choice};
        } catch (const Hub::FellBackOnCache&) {
            continue;
        }
    }
}

} // namespace headscope
