#include "engine/model/loading/storedweights.h"

#include "engine/core/errors.h"
#include "engine/model/loading/storednames.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

namespace headscope {
namespace {

constexpr std::int64_t slabBytes = 8 << 20;

at::ScalarType typeOf(const std::string& name, const StoredTensor& stored) {
    static const std::map<std::string, at::ScalarType> types{
        {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F64", at::kDouble}};
    const auto type = types.find(stored.type);
    if (type == types.end())
        throw InputError(stored.file.string(), ": ", name, " is stored as ", stored.type,
                         ", as in a quantised model. Open a checkpoint in fp32, fp16 or bf16.");
    const auto elementSize = at::elementSize(type->second);
    if (stored.bytes % elementSize != 0 || std::cmp_not_equal(stored.bytes / elementSize, stored.elementCount()))
        throw InputError(stored.file.string(), ": the size of ", name, " does not fit its shape. Copy or download ",
                         "the file again.");
    return type->second;
}

Tensor readWhole(const std::string& name, const StoredTensor& stored) {
    auto tensor = at::empty(stored.shape, typeOf(name, stored));
    stored.read(tensor.mutable_data_ptr());
    return tensor;
}

Tensor merged(const std::string& name, const Tensor& base, const LowRankUpdate& update) {
    const auto requireFit = [&](bool fits) {
        if (!fits)
            throw InputError(update.up->file.string(), ": the adapter does not fit the base model's ", name,
                             ". Name the base on which it was trained (--base).");
    };
    const auto up = readWhole(name, *update.up).to(at::kFloat);
    if (!update.down) {
        requireFit(up.sizes() == base.sizes());
        return base.add_(up, update.scale);
    }
    const auto down = readWhole(name, *update.down).to(at::kFloat);
    requireFit(base.dim() == 2);
    const auto byOutput = update.isTransposed ? base.t() : base;
    requireFit(up.size(0) == byOutput.size(0) && up.size(1) == down.size(0) && down.size(1) == byOutput.size(1));
    byOutput.addmm_(up, down, 1, update.scale);
    if (update.magnitude) {
        const auto magnitude = readWhole(name, *update.magnitude).to(at::kFloat).flatten();
        requireFit(magnitude.size(0) == byOutput.size(0));
        byOutput.mul_((magnitude / byOutput.norm(2, 1)).unsqueeze(1));
    }
    return base;
}

} // namespace

Tensor Weight::read() const {
    const auto tensor = readWhole(name, stored);
    return update ? merged(name, tensor.to(at::kFloat), *update) : tensor;
}

std::int64_t Weight::elementSize() const {
    return static_cast<std::int64_t>(at::elementSize(update ? at::kFloat : typeOf(name, stored)));
}

void Weight::readInSlabs(std::vector<char>& buffer,
                         const std::function<void(std::int64_t, const Tensor&)>& take) const {
    if (update || stored.elementCount() == 0) {
        take(0, read());
        return;
    }
    const auto rows = stored.shape.at(0);
    const auto columns = stored.shape.at(1);
    const auto rowBytes = columns * elementSize();
    buffer.resize(std::max(slabBytes, rowBytes));
    const auto rowsPerSlab = std::ssize(buffer) / rowBytes;
    for (std::int64_t first = 0; first < rows; first += rowsPerSlab) {
        const auto count = std::min(rowsPerSlab, rows - first);
        stored.read(buffer.data(), first * rowBytes, count * rowBytes);
        take(first, at::from_blob(buffer.data(), {count, columns}, typeOf(name, stored)));
    }
}

StoredWeights::StoredWeights(const Checkpoint& checkpoint, const Architecture& architecture)
    : m_architecture(architecture) {
    for (const auto& [name, stored] : unwrappedTensors(checkpoint.folder, architecture))
        if (!m_weights.emplace(architecture.canonicalName(name), Weight{name, stored}).second)
            throw InputError(stored.file.string(), " has the tensor ", name, " under two names. Save the model again.");
    if (checkpoint.adapter.empty())
        return;

    const Adapter adapter(checkpoint.adapter, architecture);
    untie(adapter, checkpoint.adapter);
    for (const auto& [name, replacement] : adapter.replacements())
        m_weights[name] = {replacement.name, replacement.tensor, std::nullopt, true};
    for (const auto& [name, update] : adapter.updates()) {
        const auto found = m_weights.find(name);
        if (found == m_weights.end())
            throw InputError(update.up->file.string(), " adapts ", name, ", which the base model in ",
                             checkpoint.folder.string(), " lacks. Name the base on which it was trained (--base).");
        found->second.update = update;
        found->second.isAdapted = true;
    }
}

/// PEFT changes a tied table in the one place that it was told of, so each use needs a table of its own.
void StoredWeights::untie(const Adapter& adapter, const fs::path& folder) {
    const auto& tied = m_architecture.outputStack().tokenEmbedding;
    const auto isChanged = [&](const std::string& module) {
        const auto name = m_architecture.canonicalName(module + ".weight");
        return adapter.replacements().contains(name) || adapter.updates().contains(name);
    };
    const auto& output = m_architecture.output.projection.front();
    if (m_architecture.hasBothStacks() &&
        std::ranges::any_of(tied, [&](const auto& module) { return module != output && isChanged(module); }))
        throw InputError(folder.string(), " changes an embedding that the encoder and the decoder share, which is not ",
                         "supported. Merge it in Python with merge_and_unload(), and open the model that you save.");
    const auto present = std::ranges::find_if(tied, [this](const auto& module) { return find(module + ".weight"); });
    if (tied.size() < 2 || present == tied.end() || std::ranges::none_of(tied, isChanged))
        return;
    const auto table = find(*present + ".weight")->stored;
    for (const auto& module : {*present == output ? tied.front() : *present, output})
        m_weights.try_emplace(m_architecture.canonicalName(module + ".weight"), Weight{module + ".weight", table});
    // In an encoder-decoder the config's flag means more than this tie, so there the tensors alone must tell.
    m_untiesOutput = !m_architecture.hasBothStacks();
}

const Weight* StoredWeights::find(const std::string& name) const {
    const auto found = m_weights.find(m_architecture.canonicalName(name));
    return found == m_weights.end() ? nullptr : &found->second;
}

Precision StoredWeights::precision() const {
    std::map<std::string, std::int64_t> elements{{"F32", 0}};
    for (const auto& [name, weight] : m_weights)
        elements[weight.stored.type] += weight.stored.elementCount();
    auto type = std::ranges::max_element(elements, {}, [](const auto& entry) { return entry.second; })->first;
    for (const char* key : {"torch_dtype", "dtype"})
        if (m_architecture.config[key].isText())
            type = m_architecture.config[key].text();
    return type == "BF16" || type == "bfloat16" ? Precision::Bf16
           : type == "F16" || type == "float16" ? Precision::Fp16
                                                : Precision::Fp32;
}

bool StoredWeights::isIgnorable(const Weight& weight) const {
    return std::ranges::any_of(m_architecture.ignoredTensors,
                               [&](const std::string& part) { return weight.name.find(part) != std::string::npos; });
}

} // namespace headscope
