#include "engine/train/tensorfile.h"

#include "engine/core/errors.h"
#include "engine/weights/checksummedfile.h"

#include <ATen/ops/empty.h>

namespace headscope {
namespace {

std::string typeOf(const Tensor& tensor) {
    return tensor.scalar_type() == at::kByte ? "U8" : "F32";
}

const StoredTensor& entryOf(const TensorIndex& index, const std::string& name, const fs::path& path) {
    const auto found = index.find(name);
    if (found == index.end())
        throw InputError(path.string(), " is not a checkpoint of this run: it lacks ", name, ".");
    return found->second;
}

} // namespace

void writeTensorFile(const fs::path& path, const NamedTensors& tensors, Checksum checksum) {
    std::vector<std::pair<std::string, StoredTensor>> entries;
    for (const auto& [name, tensor] : tensors)
        entries.emplace_back(
            name, StoredTensor{.type = typeOf(tensor), .shape = tensor.sizes().vec(), .bytes = tensor.nbytes()});
    // Bytes go last, so that the floats are aligned.
    std::ranges::stable_partition(entries, [](const auto& entry) { return entry.second.type == "F32"; });
    const auto writeTensors = [&](const WriteBytes& write) {
        for (const auto& entry : entries) {
            const auto values = tensors.at(entry.first).detach().cpu().contiguous();
            write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
        }
    };
    if (checksum == Checksum::With)
        return writeWithChecksum(path, entries, writeTensors);
    writeFileAtomically(path, [&](File& file) {
        file.write(safetensorsHeader(entries));
        writeTensors([&file](std::string_view bytes) { file.write(bytes); });
    });
}

void readTensorFile(const fs::path& path, const NamedTensors& tensors) {
    const auto index = indexSafetensors(path);
    for (const auto& [name, tensor] : tensors) {
        const auto& stored = entryOf(index, name, path);
        if (stored.type != typeOf(tensor) || tensor.sizes() != at::IntArrayRef(stored.shape))
            throw InputError(path.string(), " is not a checkpoint of this run: ", name, " has another shape.");
        const auto values = at::empty(tensor.sizes(), tensor.scalar_type());
        if (values.numel() > 0)
            stored.read(values.mutable_data_ptr());
        tensor.detach().copy_(values);
    }
}

Tensor tensorOfText(const std::string& text) {
    auto bytes = at::empty({std::ssize(text)}, at::kByte);
    std::ranges::copy(text, bytes.mutable_data_ptr<std::uint8_t>());
    return bytes;
}

std::string readTextTensor(const fs::path& path, const std::string& name) {
    const auto stored = entryOf(indexSafetensors(path), name, path);
    std::string text(stored.bytes, ' ');
    stored.read(text.data());
    return text;
}

} // namespace headscope
