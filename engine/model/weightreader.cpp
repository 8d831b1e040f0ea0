#include "engine/model/weightreader.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"
#include "engine/core/strings.h"

#include <ATen/ops/empty.h>

namespace headscope {

Tensor readStoredTensor(const std::string& name, const StoredTensor& stored) {
    static const std::map<std::string, at::ScalarType> types{
        {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F64", at::kDouble}};
    const auto type = types.find(stored.type);
    if (type == types.end())
        throw InputError(stored.file.string(), ": ", name, " is stored as ", stored.type,
                         ". Open a checkpoint in fp32, fp16 or bf16.");
    const auto elementSize = at::elementSize(type->second);
    if (stored.bytes % elementSize != 0 || std::cmp_not_equal(stored.bytes / elementSize, stored.elementCount()))
        throw InputError(stored.file.string(), ": the size of ", name, " does not fit its shape. Copy or download ",
                         "the file again.");
    auto tensor = at::empty(stored.shape, type->second);
    stored.read(tensor.mutable_data_ptr());
    return tensor;
}

WeightReader::WeightReader(const fs::path& folder, Cancellation cancellation, ProgressCallback progress)
    : m_folder(folder), m_store(folder), m_cancellation(std::move(cancellation)), m_progress(std::move(progress)) {
    double gigabytes = 0;
    for (const auto& [name, stored] : m_store.tensors())
        gigabytes += static_cast<double>(stored.elementCount()) * sizeof(float) / 1e9;
    if (const double free = static_cast<double>(freeMemory()) / 1e9; gigabytes > free)
        throw InputError(folder.string(), " needs ", std::ceil(gigabytes * 10) / 10, " GB of memory, and ",
                         std::floor(free * 10) / 10, " GB is free. Close other programs or open a smaller model.");
}

const WeightReader::Entry* WeightReader::find(const std::string& name) const {
    // Checkpoints converted from TensorFlow keep its names for a norm's parameters.
    const auto former =
        replaceAll(replaceAll(name, "LayerNorm.weight", "LayerNorm.gamma"), "LayerNorm.bias", "LayerNorm.beta");
    for (const auto& candidate : {name, former})
        if (const auto found = m_store.tensors().find(candidate); found != m_store.tensors().end())
            return &*found;
    return nullptr;
}

Tensor WeightReader::read(const std::string& name, at::IntArrayRef shape) {
    m_cancellation.check();
    const auto* entry = find(name);
    if (!entry)
        throw InputError(m_folder.string(), " lacks the tensor ", name, ". Its weights do not belong to its ",
                         "config.json, or were saved without the task's head.");
    const auto& [storedName, stored] = *entry;
    if (shape != stored.shape)
        throw InputError(stored.file.string(), ": ", name, " has the shape ", at::IntArrayRef(stored.shape),
                         " but config.json implies ", shape, ". Use the config that was saved with these weights.");
    m_used.insert(storedName);
    m_parameterCount += stored.elementCount();
    m_progress({"Loading weights", std::ssize(m_used), std::ssize(m_store.tensors())});
    return readStoredTensor(name, stored).to(at::kFloat);
}

Tensor WeightReader::readTied(const std::vector<std::string>& modules, at::IntArrayRef shape) {
    const auto present = std::ranges::find_if(modules, [this](const auto& module) { return has(module + ".weight"); });
    const auto name = (present == modules.end() ? modules.front() : *present) + ".weight";
    for (const auto& module : modules)
        if (has(module + ".weight"))
            ignore(module + ".weight");
    if (const auto known = m_tables.find(name); known != m_tables.end() && known->second.sizes() == shape)
        return known->second;
    auto table = read(name, shape);
    for (const auto& [otherName, other] : m_tables) {
        if (other.equal(table)) {
            m_parameterCount -= table.numel();
            table = other;
            break;
        }
    }
    return m_tables[name] = table;
}

void WeightReader::requireAllUsed() const {
    for (const auto& [name, stored] : m_store.tensors())
        if (!m_used.contains(name))
            throw InputError(stored.file.string(), " has a tensor, ", name, ", for which config.json has no place. ",
                             "Headscope would compute something else than the model does, so it is not opened.");
}

} // namespace headscope
