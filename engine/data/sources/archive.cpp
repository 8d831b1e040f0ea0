#include "engine/data/sources/archive.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/sources/gzip.h"
#include "engine/io/textfile.h"

#include <algorithm>
#include <archive.h>
#include <archive_entry.h>
#include <array>
#include <clocale>
#include <memory>
#include <set>

namespace headscope {
namespace {

using namespace std::string_view_literals;

bool hasAt(std::string_view bytes, std::size_t at, std::string_view magic) {
    return bytes.size() > at && bytes.substr(at).starts_with(magic);
}

bool isZip(std::string_view bytes) {
    return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

bool isTar(std::string_view bytes) {
    return hasAt(bytes, 257, "ustar\0"sv) || hasAt(bytes, 257, "ustar  \0"sv);
}

bool isCompressed(std::string_view bytes) {
    return std::ranges::any_of(std::array{"\x28\xB5\x2F\xFD"sv, "\x50\x2A\x4D\x18"sv, "\xFD\x37zXZ"sv},
                               [bytes](auto magic) { return bytes.starts_with(magic); }) ||
           (bytes.starts_with("BZh") && hasAt(bytes, 4, "1AY&SY")) || isGzip(bytes);
}

[[noreturn]] void refuseAsDamaged(const fs::path& path, const char* cause = nullptr) {
    throw InputError(path.string(), " cannot be unpacked",
                     cause && isValidUtf8(cause) ? concat(" (", trimmed(cause), ")") : "",
                     ". It may be damaged or cut short: copy or download it again.");
}

/// libarchive spells names in the thread's locale, and drops those that it cannot.
class Utf8Names {
public:
    Utf8Names() : m_former(::uselocale(utf8())) {}
    ~Utf8Names() { ::uselocale(m_former); }
    Utf8Names(const Utf8Names&) = delete;
    Utf8Names& operator=(const Utf8Names&) = delete;

private:
    static locale_t utf8() {
        static auto* const locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        return locale;
    }

    locale_t m_former;
};

class ArchiveReader {
public:
    ArchiveReader(const fs::path& path, std::string_view bytes)
        : m_path(path), m_archive(archive_read_new(), archive_read_free) {
        // A compressed tar takes two readers: one alone would stop at the tar's end, before the checksum.
        if (isCompressed(bytes)) {
            // Some of the other filters would start programs.
            for (const auto support :
                 {archive_read_support_filter_zstd, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                  archive_read_support_format_empty, archive_read_support_format_raw})
                support(m_archive.get());
        } else {
            // Only the seekable reader notices that a zip is cut short.
            (isZip(bytes) ? archive_read_support_format_zip_seekable
                          : archive_read_support_format_tar)(m_archive.get());
        }
        check(archive_read_open_memory(m_archive.get(), bytes.data(), bytes.size()));
    }

    /// Moves to the next ordinary file. False at the end.
    bool next() {
        while (check(archive_read_next_header(m_archive.get(), &m_entry)) != ARCHIVE_EOF) {
            if (++m_entries > DataLimits::files)
                throw InputError(m_path.string(), " holds more than the limit of ", DataLimits::files,
                                 " files. Unpack it, and choose the test set.");
            if (archive_entry_filetype(m_entry) == AE_IFREG)
                return true;
        }
        return false;
    }

    std::string name() const {
        if (format() == ARCHIVE_FORMAT_RAW)
            return {};
        const char* stored = archive_entry_pathname(m_entry);
        std::string_view rest = stored && *stored ? stored : "?";
        // Old zips do not say how their names are encoded.
        std::u32string letters;
        for (rest.remove_prefix(rest.starts_with("./") ? 2 : 0); !rest.empty();)
            letters += takeCharacter(rest);
        return encodeUtf8(letters);
    }

    std::string contents(std::uint64_t mostBytes) {
        if (archive_entry_is_encrypted(m_entry))
            throw InputError(m_path.string(), " has a password. Unpack it, and choose the file inside.");
        requireWithinFileLimit(m_path, statedSize(), mostBytes);
        std::string bytes;
        std::array<char, 1 << 16> block{};
        while (const auto count = archive_read_data(m_archive.get(), block.data(), block.size())) {
            // A wrong checksum is only a warning.
            check(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
            requireWithinFileLimit(m_path, bytes.size() + count, mostBytes);
            bytes.append(block.data(), count);
        }
        return bytes;
    }

private:
    int format() const { return archive_format(m_archive.get()) & ARCHIVE_FORMAT_BASE_MASK; }
    std::uint64_t statedSize() const { return archive_entry_size(m_entry); }

    int check(int status) const {
        if (status >= ARCHIVE_WARN && status != ARCHIVE_RETRY)
            return status;
        refuseAsDamaged(m_path, archive_error_string(m_archive.get()));
    }

    const fs::path& m_path;
    Utf8Names m_names;
    std::unique_ptr<archive, int (*)(archive*)> m_archive;
    archive_entry* m_entry = nullptr;
    std::size_t m_entries = 0;
};

} // namespace

bool isPacked(std::string_view bytes) {
    return isZip(bytes) || isTar(bytes) || isCompressed(bytes);
}

std::vector<std::string> packedNames(const fs::path& path, std::string_view bytes) {
    if (isCompressed(bytes))
        return {""};
    std::vector<std::string> names;
    for (ArchiveReader reader(path, bytes); reader.next();)
        names.push_back(reader.name());
    return names;
}

std::map<std::string, std::string> unpackFiles(const fs::path& path, std::string_view bytes,
                                               const std::vector<std::string>& names, std::uint64_t mostBytes) {
    std::map<std::string, std::string> files;
    if (isGzip(bytes)) {
        auto text = gunzip(path, bytes, mostBytes);
        if (!text)
            refuseAsDamaged(path);
        files[""] = std::move(*text);
        return files;
    }
    std::set<std::string> wanted(names.begin(), names.end());
    for (ArchiveReader reader(path, bytes); !wanted.empty() && reader.next();)
        if (const auto name = reader.name(); wanted.erase(name) > 0)
            mostBytes -= (files[name] = reader.contents(mostBytes)).size();
    return files;
}

} // namespace headscope
