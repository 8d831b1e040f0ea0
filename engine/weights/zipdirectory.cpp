#include "engine/weights/zipdirectory.h"

#include "engine/core/errors.h"
#include "engine/weights/weightformats.h"

namespace headscope {
namespace {

constexpr std::uint64_t endRecordSize = 22;
constexpr std::uint64_t longestComment = 0xFFFF;
constexpr std::uint64_t locatorSize = 20;
/// In a 32-bit field: the value is in the zip64 extension.
constexpr std::uint64_t overflowed = 0xFFFF'FFFF;
constexpr std::uint64_t zip64Extension = 1;

} // namespace

ZipDirectory::ZipDirectory(ByteReader& file) : m_file(file) {
    const auto directory = locateDirectory();
    if (directory.size > largestHeader)
        file.reportDamage("its zip directory is too large");
    file.seek(directory.offset);
    while (file.position() - directory.offset < directory.size)
        readEntry();
}

std::optional<ByteRange> ZipDirectory::find(const std::string& name) const {
    const auto found = m_entries.find(name);
    if (found == m_entries.end())
        return std::nullopt;
    const auto& entry = found->second;
    if (!entry.isPlain)
        throw InputError(m_file.path().string(), " was compressed or encrypted after torch.save() wrote it. Use the ",
                         "original, or load it in Python and call the model's save_pretrained().");
    m_file.seek(entry.headerOffset);
    expectSignature("PK\3\4");
    m_file.skip(22); // What the directory says too.
    const auto nameLength = m_file.integer(2);
    const auto extraLength = m_file.integer(2);
    if (m_file.text(nameLength) != name)
        m_file.reportDamage("its zip directory misplaces " + printable(name));
    m_file.skip(extraLength);
    const ByteRange range{m_file.position(), entry.size};
    m_file.skip(entry.size);
    return range;
}

void ZipDirectory::expectSignature(std::string_view signature) const {
    if (m_file.text(signature.size()) != signature)
        m_file.reportDamage(concat("a zip record is missing at byte ", m_file.position() - signature.size()));
}

ByteRange ZipDirectory::locateDirectory() const {
    const auto tailStart = m_file.size() - std::min(m_file.size(), endRecordSize + longestComment);
    m_file.seek(tailStart);
    const auto tail = m_file.text(m_file.remaining());
    const auto found =
        tail.size() < endRecordSize ? std::string::npos : tail.rfind("PK\5\6", tail.size() - endRecordSize);
    if (found == std::string::npos)
        m_file.reportTruncated();
    const auto endRecord = tailStart + found;

    m_file.seek(endRecord - std::min(endRecord, locatorSize));
    const bool isZip64 = m_file.text(4) == "PK\6\7";
    if (isZip64) {
        m_file.skip(4); // The disk's number.
        m_file.seek(m_file.integer(8));
        expectSignature("PK\6\6");
        m_file.skip(36); // Versions, disks and counts.
    } else {
        m_file.seek(endRecord + 12);
    }
    ByteRange directory;
    directory.size = m_file.integer(isZip64 ? 8 : 4);
    directory.offset = m_file.integer(isZip64 ? 8 : 4);
    return directory;
}

void ZipDirectory::readEntry() {
    expectSignature("PK\1\2");
    m_file.skip(4); // Versions.
    const bool isEncrypted = (m_file.integer(2) & 1) != 0;
    const bool isCompressed = m_file.integer(2) != 0;
    m_file.skip(8); // Time and checksum.
    auto storedSize = m_file.integer(4);
    auto size = m_file.integer(4);
    const auto nameLength = m_file.integer(2);
    const auto extraLength = m_file.integer(2);
    const auto commentLength = m_file.integer(2);
    m_file.skip(8); // Disk and attributes.
    auto headerOffset = m_file.integer(4);
    const auto name = m_file.text(nameLength);

    const auto extraEnd = m_file.position() + extraLength;
    while (m_file.position() + 4 <= extraEnd) {
        const auto extension = m_file.integer(2);
        const auto length = m_file.integer(2);
        const auto next = m_file.position() + length;
        for (auto* field : {&size, &storedSize, &headerOffset})
            if (extension == zip64Extension && *field == overflowed)
                *field = m_file.integer(8);
        m_file.seek(next);
    }
    m_file.seek(extraEnd + commentLength);

    if (m_entries.empty())
        m_rootFolder = name.substr(0, name.find('/') + 1);
    if (!m_entries.emplace(name, Entry{headerOffset, size, !isEncrypted && !isCompressed && storedSize == size}).second)
        m_file.reportDamage("its zip directory repeats " + printable(name));
}

} // namespace headscope
