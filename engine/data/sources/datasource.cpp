#include "engine/data/sources/datasource.h"

#include "engine/core/strings.h"
#include "engine/data/sources/archive.h"
#include "engine/hub/hub.h"
#include "engine/io/textfile.h"

#include <algorithm>
#include <fnmatch.h>

namespace headscope {
namespace {

/// Nothing for a single file.
std::optional<FolderChoice> chooseInFolder(const DataAddress& address, const Downloading& downloading,
                                           std::vector<std::string>& notes) {
    if (address.isOnHub())
        return fetchHubDataset(address, downloading, notes);
    const auto& folder = address.file;
    if (std::error_code missing; !fs::is_directory(folder, missing))
        return std::nullopt;
    const auto readCard = [&folder] { return readBytes(folder / datasetCardName); };
    return FolderChoice{folder, chooseFiles({folder, filesBelow(folder), readCard}, address.part)};
}

void refuseIdWithoutSplit(const fs::path& path) {
    std::error_code missing;
    if (isHubId(path) && path.has_parent_path() && !path.has_extension() && !fs::exists(path.parent_path(), missing))
        throw InputError("Cannot read ", path.string(),
                         ": No such file or directory. For a data set on the Hub, add its split: ", path.string(),
                         ":test");
}

class PieceCollector {
public:
    explicit PieceCollector(std::vector<std::string>& notes) : m_notes(notes) {}

    void add(DataPiece piece, int depth = 0) {
        constexpr int deepestPacking = 4;
        requireWithinFileLimit(piece.path, piece.bytes.size(), m_bytesLeft);
        if (!isPacked(piece.bytes))
            return keep(std::move(piece));
        if (depth == deepestPacking)
            throw InputError(piece.path.string(), " is packed within ", depth, " other files. Unpack it first.");
        const auto names = packedNames(piece.path, piece.bytes);
        const auto has = [&names](const char* name) { return std::ranges::count(names, name) > 0; };
        // Workbooks and other office documents are zips too.
        if (has("[Content_Types].xml") || has("META-INF/manifest.xml") || has("Index/Document.iwa"))
            return keep(std::move(piece));
        const auto unpacked = [&](const std::vector<std::string>& wanted) {
            return unpackFiles(piece.path, piece.bytes, wanted, m_bytesLeft);
        };
        if (has(""))
            return add({piece.path, std::move(unpacked(names)[""]), piece.part}, depth + 1);
        const auto readCard = [&] { return unpacked({datasetCardName})[datasetCardName]; };
        const auto choice = chooseFiles({piece.path, names, readCard}, piece.part);
        tell(choice);
        auto files = unpacked(choice.files);
        for (const auto& name : choice.files)
            add({piece.path.string() + ':' + name, std::move(files[name]), choice.innerPart}, depth + 1);
    }

    void tell(const FileChoice& choice) {
        if (choice.files.size() > 1)
            m_notes.push_back(concat("Files that are read as one: ", listSome(choice.files), "."));
    }

    std::vector<DataPiece> pieces;

private:
    void keep(DataPiece piece) {
        m_bytesLeft -= piece.bytes.size();
        pieces.push_back(std::move(piece));
    }

    std::vector<std::string>& m_notes;
    std::uint64_t m_bytesLeft = DataLimits::fileBytes;
};

} // namespace

std::vector<DataPiece> readPieces(const fs::path& data, std::vector<std::string>& notes,
                                  const Downloading& downloading) {
    const DataAddress address(data);
    PieceCollector collector(notes);
    if (const auto chosen = chooseInFolder(address, downloading, notes)) {
        const auto& [folder, choice] = *chosen;
        std::uint64_t bytes = 0;
        for (const auto& name : choice.files)
            requireWithinFileLimit(data, bytes += fs::file_size(folder / name));
        collector.tell(choice);
        for (const auto& name : choice.files)
            collector.add({address.isOnHub() ? fs::path(address.repository + ':' + name) : folder / name,
                           readBytes(folder / name), choice.innerPart});
    } else {
        refuseIdWithoutSplit(address.file);
        collector.add({address.file, readBytes(address.file), address.part});
        if (::fnmatch("*[0-9]-of-!(00001*)", address.file.filename().c_str(), FNM_EXTMATCH) == 0)
            notes.emplace_back("This file is one shard of several. To read them all, choose their folder.");
    }
    return std::move(collector.pieces);
}

std::vector<fs::path> filesOfData(const fs::path& data) {
    const DataAddress address(data);
    std::vector<std::string> notes;
    const auto chosen = chooseInFolder(address, {}, notes);
    if (!chosen)
        return {address.file};
    std::vector<fs::path> files;
    for (const auto& name : chosen->choice.files)
        files.push_back(chosen->folder / name);
    return files;
}

} // namespace headscope
