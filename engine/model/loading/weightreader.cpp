#include "engine/model/loading/weightreader.h"

#include "engine/core/errors.h"
#include "engine/hub/manifestname.h"
#include "engine/model/runtime/devices.h"

#include <ATen/ops/arange.h>

namespace headscope {
namespace {

/// What to say of a tensor that should have this shape and has not.
std::string shapeComplaint(const fs::path& folder, at::IntArrayRef shape) {
    if (fs::exists(folder / manifestFileName))
        return concat("config.json and ", manifestFileName, " imply ", shape,
                      ". Use the two that were saved with these weights.");
    const auto remedy = fs::exists(folder / "load_pruned.py") ? concat("This looks like a compact export without its ",
                                                                       manifestFileName, ". Put it back.")
                                                              : "Use the config that was saved with these weights.";
    return concat("config.json implies ", shape, ". ", remedy);
}

} // namespace

WeightReader::WeightReader(const Model& model, StoredWeights weights, at::Device device, Cancellation cancellation,
                           ProgressCallback progress)
    : m_folder(model.checkpoint.folder), m_architecture(model.architecture), m_weights(std::move(weights)),
      m_device(device), m_precision(model.precision), m_cancellation(std::move(cancellation)),
      m_progress(std::move(progress)) {
    const double needed = bytesInMemory() / 1e9;
    if (const double free = static_cast<double>(freeMemoryOn(device.str())) / 1e9; needed > free)
        throw InputError(m_folder.string(), " needs ", std::ceil(needed * 100) / 100, " GB of memory in ",
                         precisionName(m_precision), ", and ", std::floor(free * 100) / 100, " GB is free",
                         device.is_cpu() ? "" : " on " + device.str(),
                         ". Close other programs or open a smaller model.");
}

bool WeightReader::staysHalf(const Weight& weight) const {
    const auto& type = weight.stored.type;
    return !m_device.is_cpu() && !weight.update &&
           ((m_precision == Precision::Bf16 && type == "BF16") || (m_precision == Precision::Fp16 && type == "F16"));
}

/// Tied tables count once, even if they are stored more often.
double WeightReader::bytesInMemory() const {
    std::set<const Weight*> copies;
    for (const auto& module : m_architecture.outputStack().tokenEmbedding)
        if (const auto* table = m_weights.find(module + ".weight"); table && !table->isAdapted)
            copies.insert(table);
    if (!copies.empty())
        copies.erase(copies.begin());
    const auto bytesEach = [this](const Weight& weight) {
        const auto& shape = weight.stored.shape;
        if (m_precision == Precision::Fp32 || shape.size() != 2)
            return 4;
        const bool isTable = shape.front() == m_architecture.outputStack().vocabularySize;
        return m_precision == Precision::Int8 ? 5 : isTable && !staysHalf(weight) ? 4 : 2;
    };
    double bytes = 0;
    for (const auto& [name, weight] : m_weights.all())
        if (!copies.contains(&weight) && !m_weights.isIgnorable(weight))
            bytes += static_cast<double>(weight.stored.elementCount()) * bytesEach(weight);
    return bytes;
}

const Weight& WeightReader::take(const std::string& name, at::IntArrayRef shape) {
    m_cancellation.check();
    const auto* weight = m_weights.find(name);
    if (!weight)
        throw InputError(m_folder.string(), " lacks the tensor ", name, ". Its weights do not belong to its ",
                         "config.json, or were saved without the task's head.");
    if (shape != weight->stored.shape)
        throw InputError(weight->stored.file.string(), ": ", name, " has the shape ",
                         at::IntArrayRef(weight->stored.shape), " but ", shapeComplaint(m_folder, shape));
    m_used.insert(m_architecture.canonicalName(name));
    m_parameterCount += weight->stored.elementCount();
    m_progress({"Loading weights", std::ssize(m_used), std::ssize(m_weights.all())});
    return *weight;
}

std::string WeightReader::firstPresent(const std::vector<std::string>& names) {
    for (const auto& name : names)
        if (has(name))
            m_used.insert(m_architecture.canonicalName(name));
    const auto present = std::ranges::find_if(names, [this](const auto& name) { return has(name); });
    return present == names.end() ? names.front() : *present;
}

Tensor WeightReader::read(const std::string& name, at::IntArrayRef shape) {
    return take(name, shape).read().to(m_device, at::kFloat);
}

Tensor WeightReader::readVector(const std::vector<std::string>& names, std::int64_t size) {
    const auto name = firstPresent(names);
    const auto* weight = m_weights.find(name);
    return weight && weight->stored.elementCount() == size ? read(name, weight->stored.shape).flatten()
                                                           : read(name, {size});
}

Matrix WeightReader::readMatrix(const std::vector<Part>& parts, std::int64_t inputs, Matrix::Use use) {
    // Shapes are checked before anything is allocated, so that a wrong config cannot exhaust memory.
    std::vector<const Weight*> weights;
    std::int64_t total = 0;
    for (const auto& [module, outputs] : parts) {
        const auto shape =
            m_architecture.isTransposed(module) ? std::array{inputs, outputs} : std::array{outputs, inputs};
        weights.push_back(&take(module + ".weight", shape));
        total += outputs;
    }
    const bool isHalf = std::ranges::all_of(weights, [this](const Weight* weight) { return staysHalf(*weight); });
    Matrix matrix(inputs, total, use, m_device, isHalf ? floatTypeOf(m_precision) : at::kFloat);
    std::int64_t offset = 0;
    for (std::size_t part = 0; part < parts.size(); offset += parts[part++].outputs) {
        const bool isTransposed = m_architecture.isTransposed(parts[part].module);
        weights[part]->readInSlabs(m_buffer, [&](std::int64_t first, const Tensor& rows) {
            m_cancellation.check();
            if (isTransposed)
                matrix.fill(offset, rows.t(), first);
            else
                matrix.fill(offset + first, rows);
        });
    }
    return matrix;
}

bool WeightReader::equals(const Weight& weight, const Matrix& table) {
    bool isEqual = weight.stored.shape == std::vector{table.outputs(), table.inputs()};
    if (isEqual)
        weight.readInSlabs(m_buffer, [&](std::int64_t first, const Tensor& rows) {
            m_cancellation.check();
            const auto ids = at::arange(first, first + rows.size(0), at::kLong).to(m_device);
            isEqual = isEqual && table.columns(ids).equal(rows.to(m_device, at::kFloat));
        });
    return isEqual;
}

Matrix WeightReader::readTied(const std::vector<std::string>& modules, std::int64_t inputs, std::int64_t outputs,
                              Matrix::Use use) {
    std::vector<std::string> names(modules.size());
    std::ranges::transform(modules, names.begin(), [](const std::string& module) { return module + ".weight"; });
    const auto name = firstPresent(names);
    for (const auto& [knownName, table] : m_tables)
        if (table.outputs() == outputs && has(name) && (knownName == name || equals(*m_weights.find(name), table)))
            return m_tables[name] = table;
    return m_tables[name] = readMatrix({{name.substr(0, name.rfind('.')), outputs}}, inputs, use);
}

void WeightReader::requireAllUsed() const {
    for (const auto& [name, weight] : m_weights.all())
        if (!m_used.contains(name) && (weight.isAdapted || !m_weights.isIgnorable(weight)))
            throw InputError(weight.stored.file.string(), " has a tensor, ", weight.name,
                             ", for which config.json has no place. Headscope would compute something else than the ",
                             "model does, so it is not opened.");
}

} // namespace headscope
