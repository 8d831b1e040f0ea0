#include "engine/io/tensorstore.h"

#include "engine/core/errors.h"
#include "engine/io/config.h"

#include <bit>
#include <set>

namespace headscope {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are read without swapping bytes");

constexpr std::uint64_t largestHeader = 100'000'000;

[[noreturn]] void reportTruncated(const fs::path& path) {
    throw InputError(path.string(), " is truncated: it ends before its tensors do. Copy or download it again.");
}

std::string readHeader(const fs::path& path) {
    File file(path, File::Mode::Read);
    std::uint64_t length = 0;
    auto* lengthBytes = reinterpret_cast<char*>(&length);
    if (file.read(lengthBytes, sizeof length) < sizeof length)
        reportTruncated(path);
    if (std::string_view(lengthBytes, sizeof length) == "version ")
        throw InputError(path.string(), " is a Git LFS pointer, not weights. Run 'git lfs pull' in its folder.");
    if (length > largestHeader)
        throw InputError(path.string(), " is not a safetensors file. Copy or download it again.");
    std::string header(length, '\0');
    if (file.read(header.data(), length) < length)
        reportTruncated(path);
    return header;
}

} // namespace

std::int64_t StoredTensor::elementCount() const {
    std::int64_t count = 1;
    for (const auto extent : shape)
        if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
            throw InputError(file.string(), " declares an impossible tensor shape. Copy or download it again.");
    return count;
}

void StoredTensor::read(void* into, std::uint64_t firstByte, std::uint64_t count) const {
    File source(file, File::Mode::Read);
    source.seek(offset + firstByte);
    if (source.read(static_cast<char*>(into), count) < count)
        reportTruncated(file);
}

TensorStore::TensorStore(const fs::path& folder, Content content) {
    if (content == Content::Adapter) {
        addFile(folder / "adapter_model.safetensors");
    } else if (fs::exists(folder / singleFileName)) {
        addFile(folder / singleFileName);
    } else if (fs::exists(folder / indexFileName)) {
        m_fileNames.emplace_back(indexFileName);
        for (const auto& name : shardNames(folder / indexFileName))
            addFile(folder / name);
    } else {
        throw InputError(folder.string(), " has no ", singleFileName, ". Headscope reads safetensors weights; to ",
                         "convert others, load the model in Transformers and call save_pretrained().");
    }
}

std::vector<std::string> TensorStore::entryNames(Content content) {
    if (content == Content::Adapter)
        return {"adapter_model.safetensors", "adapter_model.bin"};
    return {singleFileName, indexFileName, "pytorch_model.bin", "pytorch_model.bin.index.json"};
}

std::vector<std::string> TensorStore::shardNames(const fs::path& indexFile) {
    const auto weightMap = Config::read(indexFile)["weight_map"];
    if (!weightMap)
        weightMap.reject("should list the shards");
    std::set<std::string> names;
    for (const auto& tensor : weightMap.keys()) {
        const auto name = weightMap[tensor].text();
        if (name.find('/') != std::string::npos || !name.ends_with(".safetensors"))
            weightMap[tensor].reject("should name a .safetensors file in the same folder");
        names.insert(name);
    }
    return {names.begin(), names.end()};
}

void TensorStore::addFile(const fs::path& path) {
    const auto headerText = readHeader(path);
    const auto header = Config::parse(headerText, "The header of " + path.string());
    const std::uint64_t dataStart = sizeof(std::uint64_t) + headerText.size();
    const std::uint64_t fileSize = fs::file_size(path);
    for (const auto& name : header.keys()) {
        if (name == "__metadata__")
            continue;
        const auto entry = header[name];
        const auto range = entry["data_offsets"].integers();
        if (range.size() != 2 || range[0] < 0 || range[1] < range[0])
            entry["data_offsets"].reject("should be a start and an end");
        if (dataStart + range[1] > fileSize)
            reportTruncated(path);
        const StoredTensor tensor{path, entry["dtype"].text(), entry["shape"].integers(), dataStart + range[0],
                                  static_cast<std::uint64_t>(range[1] - range[0])};
        if (!m_tensors.emplace(name, tensor).second)
            throw InputError(path.string(), " repeats the tensor ", name, " of another shard. Save the model again.");
    }
    m_fileNames.push_back(path.filename().string());
}

} // namespace headscope
