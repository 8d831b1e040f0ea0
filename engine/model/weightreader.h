#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/io/tensorstore.h"
#include "engine/model/tensor.h"

#include <set>

namespace headscope {

/// On the CPU, in the type in which it is stored.
Tensor readStoredTensor(const std::string& name, const StoredTensor& stored);

/// Hands out a checkpoint's tensors in fp32, checking shapes and keeping account of what was used.
class WeightReader {
public:
    WeightReader(const fs::path& folder, Cancellation cancellation, ProgressCallback progress);

    bool has(const std::string& name) const { return find(name) != nullptr; }
    Tensor read(const std::string& name, at::IntArrayRef shape);
    /// The weight of the first of the modules that the checkpoint has. Equal tables share their memory.
    Tensor readTied(const std::vector<std::string>& modules, at::IntArrayRef shape);
    void ignore(const std::string& name) { m_used.insert(name); }

    /// A tensor left over means that the checkpoint computes something that the description does not.
    void requireAllUsed() const;
    std::int64_t parameterCount() const { return m_parameterCount; }

private:
    using Entry = std::pair<const std::string, StoredTensor>;
    const Entry* find(const std::string& name) const;

    fs::path m_folder;
    TensorStore m_store;
    Cancellation m_cancellation;
    ProgressCallback m_progress;
    std::set<std::string> m_used;
    std::map<std::string, Tensor> m_tables;
    std::int64_t m_parameterCount = 0;
};

} // namespace headscope
