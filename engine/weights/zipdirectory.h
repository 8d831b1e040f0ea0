#pragma once

#include "engine/io/bytereader.h"

#include <map>
#include <optional>

namespace headscope {

/// A stretch of a file.
struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// Finds the entries of a zip or zip64 archive in the file, so that they can be read in place. Zip libraries keep
/// those offsets to themselves.
class ZipDirectory {
public:
    explicit ZipDirectory(ByteReader& file);

    /// The folder of the first entry, with its slash.
    const std::string& rootFolder() const { return m_rootFolder; }
    /// Throws InputError for an entry that is compressed.
    std::optional<ByteRange> find(const std::string& name) const;

private:
    struct Entry {
        std::uint64_t headerOffset = 0;
        std::uint64_t size = 0;
        bool isPlain = false;
    };

    void expectSignature(std::string_view signature) const;
    ByteRange locateDirectory() const;
    void readEntry();

    ByteReader& m_file;
    std::map<std::string, Entry> m_entries;
    std::string m_rootFolder;
};

} // namespace headscope
