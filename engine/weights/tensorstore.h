#pragma once

#include "engine/io/files.h"

#include <cstdint>
#include <map>

namespace headscope {

/// Where one tensor lies in a weight file. Tied tensors may lie in the same place.
struct StoredTensor {
    fs::path file;
    std::string type; ///< As safetensors spells it: "F32", "BF16" ...
    std::vector<std::int64_t> shape;
    std::uint64_t offset = 0; ///< Of the first element, from the start of the file.
    std::uint64_t bytes = 0;  ///< Of all elements, however many of them share a place in the file.
    /// In elements. Empty if the tensor lies in row-major order, as all in safetensors do.
    std::vector<std::int64_t> strides;

    std::int64_t elementCount() const;
    /// Fills `bytes` bytes.
    void read(void* into) const { read(into, 0, bytes); }
    /// A part of the tensor's bytes in row-major order.
    void read(void* into, std::uint64_t firstByte, std::uint64_t count) const;
};

/// The index of a checkpoint's weights: safetensors or else PyTorch's, sharded or not. Opening checks it and reads no
/// tensor.
class TensorStore {
public:
    static constexpr const char* singleFileName = "model.safetensors";
    static constexpr const char* indexFileName = "model.safetensors.index.json";

    enum class Content { Model, Adapter };

    explicit TensorStore(const fs::path& folder, Content content = Content::Model);

    /// The files with which weights may begin, the preferred first. One that ends in .json is a shard index.
    /// Where the folder's config.json names one (transformers_weights), it is the only one.
    static std::vector<std::string> entryNames(const fs::path& folder, Content content);
    /// The file names that a shard index lists.
    static std::vector<std::string> shardNames(const fs::path& indexFile);

    const std::map<std::string, StoredTensor>& tensors() const { return m_tensors; }
    /// Names of the files that make up the weights, the index included.
    const std::vector<std::string>& fileNames() const { return m_fileNames; }

private:
    void addFile(const fs::path& path);

    std::map<std::string, StoredTensor> m_tensors;
    std::vector<std::string> m_fileNames;
};

} // namespace headscope
