#include "engine/weights/tensorstore.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/bytereader.h"
#include "engine/io/config.h"
#include "engine/weights/weightformats.h"

#include <algorithm>
#include <set>

namespace headscope {
namespace {

[[noreturn]] void reportImpossibleShape(const StoredTensor& tensor) {
    throw InputError(tensor.file.string(), " declares an impossible tensor shape. Copy or download it again.");
}

/// One dimension of a strided tensor. Steps are in bytes.
struct Axis {
    std::uint64_t extent;
    std::uint64_t fileStep;
    std::uint64_t rowMajorStep;
    std::uint64_t index = 0;
};

/// Visits the rows that hold the wanted bytes in the file's own order, so that no second copy is needed.
void gather(const StoredTensor& tensor, ByteReader& file, char* into, std::uint64_t firstByte, std::uint64_t endByte) {
    const auto elementSize = elementSizeOf(tensor.type);
    std::vector<Axis> axes;
    std::uint64_t step = elementSize;
    for (auto axis = tensor.shape.size(); axis-- > 0; step *= tensor.shape[axis])
        if (const std::uint64_t extent = tensor.shape[axis]; extent > 1)
            axes.push_back({extent, tensor.strides[axis] * elementSize, step});
    auto& rows = axes.back();
    const auto firstRow = firstByte / rows.rowMajorStep;
    rows.extent = (endByte - 1) / rows.rowMajorStep + 1 - firstRow;
    auto source = tensor.offset + firstRow * rows.fileStep;
    auto target = firstRow * rows.rowMajorStep;
    std::ranges::sort(axes, {}, &Axis::fileStep);

    const auto advance = [&] {
        for (auto& axis : axes) {
            source += axis.fileStep;
            target += axis.rowMajorStep;
            if (++axis.index < axis.extent)
                return true;
            source -= axis.extent * axis.fileStep;
            target -= axis.extent * axis.rowMajorStep;
            axis.index = 0;
        }
        return false;
    };
    do {
        const auto from = std::max(target, firstByte);
        if (const auto to = std::min(target + elementSize, endByte); from < to) {
            file.seek(source + (from - target));
            file.read(into + (from - firstByte), to - from);
        }
    } while (advance());
}

} // namespace

std::uint64_t elementSizeOf(const std::string& type) {
    static const std::map<std::string, std::uint64_t> sizes{
        {"F64", 8}, {"F32", 4}, {"F16", 2}, {"BF16", 2}, {"I64", 8}, {"I32", 4},  {"I16", 2},
        {"I8", 1},  {"U64", 8}, {"U32", 4}, {"U16", 2},  {"U8", 1},  {"BOOL", 1}, {"C64", 8}};
    if (type.starts_with("F8_"))
        return 1;
    const auto found = sizes.find(type);
    return found == sizes.end() ? 0 : found->second;
}

std::uint64_t logicalBytesOf(const StoredTensor& tensor) {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(tensor.elementCount(), elementSizeOf(tensor.type), &bytes))
        reportImpossibleShape(tensor);
    return bytes;
}

std::string printable(std::string_view name) {
    std::string text(name);
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return excerpt(text);
}

std::int64_t StoredTensor::elementCount() const {
    std::int64_t count = 1;
    for (const auto extent : shape)
        if (extent < 0 || __builtin_mul_overflow(count, extent, &count))
            reportImpossibleShape(*this);
    return count;
}

void StoredTensor::read(void* into, std::uint64_t firstByte, std::uint64_t count) const {
    if (firstByte > bytes || count > bytes - firstByte)
        throw std::out_of_range("A read goes beyond a tensor of " + file.string());
    if (count == 0)
        return;
    ByteReader source(file);
    if (!strides.empty())
        return gather(*this, source, static_cast<char*>(into), firstByte, firstByte + count);
    source.seek(offset + firstByte);
    source.read(into, count);
}

TensorStore::TensorStore(const fs::path& folder, Content content) {
    const auto entries = entryNames(folder, content);
    const auto entry = std::ranges::find_if(entries, [&folder](const std::string& name) {
        std::error_code unreadable;
        return fs::exists(folder / name, unreadable);
    });
    if (entry == entries.end())
        throw InputError(folder.string(), " has no weights: none of ", join(entries, ", "),
                         ". Choose the folder that save_pretrained() wrote.");
    if (!entry->ends_with(".json")) {
        addFile(folder / *entry);
        return;
    }
    m_fileNames.push_back(*entry);
    for (const auto& name : shardNames(folder / *entry))
        addFile(folder / name);
}

std::vector<std::string> TensorStore::entryNames(const fs::path& folder, Content content) {
    if (content == Content::Adapter)
        return {"adapter_model.safetensors", "adapter_model.bin"};
    if (const auto named = Config::readIfPresent(folder / "config.json")["transformers_weights"]) {
        const auto name = named.text();
        if (name.find_first_of(std::string_view("/\0", 2)) != std::string::npos ||
            !(name.ends_with(".safetensors") || name.ends_with(".safetensors.index.json")))
            named.reject("should name a .safetensors file, or the index of such files, in the same folder");
        return {name};
    }
    return {singleFileName, indexFileName, "pytorch_model.bin", "pytorch_model.bin.index.json"};
}

std::vector<std::string> TensorStore::shardNames(const fs::path& indexFile) {
    const auto weightMap = Config::read(indexFile)["weight_map"];
    std::set<std::string> names;
    for (const auto& tensor : weightMap.keys()) {
        const auto name = weightMap[tensor].text();
        const bool isBeside = name.find('/') == std::string::npos && name.find('\0') == std::string::npos;
        if (!isBeside || !(name.ends_with(".safetensors") || name.ends_with(".bin")))
            weightMap[tensor].reject("should name a .safetensors or .bin file in the same folder");
        names.insert(name);
    }
    if (names.empty())
        weightMap.reject("should list the shards");
    return {names.begin(), names.end()};
}

void TensorStore::addFile(const fs::path& path) {
    auto tensors = path.extension() == ".bin" ? indexTorchFile(path) : indexSafetensors(path);
    m_tensors.merge(tensors);
    if (!tensors.empty())
        throw InputError(path.string(), " repeats the tensor ", printable(tensors.begin()->first),
                         " of another shard. Save the model again.");
    m_fileNames.push_back(path.filename().string());
}

} // namespace headscope
