#include "engine/weights/checksummedfile.h"

#include "engine/core/errors.h"
#include "engine/io/digest.h"

namespace headscope {
namespace {

constexpr auto checksumName = "sha256";
constexpr std::int64_t checksumDigits = 64;

} // namespace

void writeWithChecksum(const fs::path& path, std::vector<std::pair<std::string, StoredTensor>> entries,
                       const std::function<void(const WriteBytes&)>& writeTensors) {
    entries.emplace_back(checksumName, StoredTensor{.type = "U8", .shape = {checksumDigits}, .bytes = checksumDigits});
    writeFileAtomically(path, [&](File& file) {
        Digest digest;
        const auto write = [&](std::string_view bytes) {
            digest.add(bytes);
            file.write(bytes);
        };
        write(safetensorsHeader(entries));
        writeTensors(write);
        file.write(digest.finish());
    });
}

bool verifyChecksum(const fs::path& path, const TensorIndex& tensors, std::string_view remedy) {
    const auto found = tensors.find(checksumName);
    if (found == tensors.end())
        return false;
    File file(found->second.file, File::Mode::Read);
    Digest digest;
    std::string block(1 << 20, ' ');
    for (auto left = found->second.offset; left > 0;) {
        const auto count = file.read(block.data(), std::min<std::uint64_t>(left, block.size()));
        digest.add({block.data(), count});
        left = count > 0 ? left - count : 0;
    }
    block.resize(file.read(block.data(), block.size()));
    if (block != digest.finish())
        throw InputError(path.string(), " is damaged: its contents do not match its checksum. ", remedy);
    return true;
}

} // namespace headscope
