#include "engine/model/loading/namedweights.h"

#include "engine/core/errors.h"
#include "engine/model/loading/storedweights.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

class NamedWeights : public WeightSource {
public:
    NamedWeights(const Architecture& architecture, NamedTensors tensors, const TensorSupply* supply)
        : m_architecture(architecture), m_tensors(std::move(tensors)), m_supply(supply) {}

    const NamedTensors& tensors() const { return m_tensors; }

    bool has(const std::string& name) const override { return holds(name) || (m_supply && m_supply->has(name)); }

    Tensor read(const std::string& name, at::IntArrayRef shape) override {
        const auto key = m_architecture.canonicalName(name);
        // Matrices are not copied if they need a gradient, and those of a collection are never used.
        if (m_supply && !m_tensors.contains(key))
            m_tensors[key] = m_supply->make(name, shape).requires_grad_();
        return m_tensors.at(key);
    }

    Tensor readVector(const std::vector<std::string>& names, std::int64_t size) override {
        return readFirst(names, {size}).flatten();
    }

    Matrix readMatrix(const std::vector<Part>& parts, std::int64_t inputs, Matrix::Use use) override {
        std::vector<Tensor> rows;
        rows.reserve(parts.size());
        for (const auto& [module, outputs] : parts)
            rows.push_back(m_architecture.isTransposed(module) ? read(module + ".weight", {inputs, outputs}).t()
                                                               : read(module + ".weight", {outputs, inputs}));
        return {(rows.size() == 1 ? rows.front() : at::cat(rows)).t(), use};
    }

    Matrix readTied(const std::vector<std::string>& modules, std::int64_t inputs, std::int64_t outputs,
                    Matrix::Use use) override {
        std::vector<std::string> names(modules.size());
        std::ranges::transform(modules, names.begin(), [](const std::string& module) { return module + ".weight"; });
        const auto table = readFirst(names, {outputs, inputs});
        if (!m_tables.contains(table.unsafeGetTensorImpl()))
            m_tables[table.unsafeGetTensorImpl()] = Matrix(table.t(), use);
        return m_tables.at(table.unsafeGetTensorImpl());
    }

private:
    bool holds(const std::string& name) const { return m_tensors.contains(m_architecture.canonicalName(name)); }

    /// A file may hold a tied tensor under several of its names. Those copies must change with it.
    Tensor readFirst(const std::vector<std::string>& names, at::IntArrayRef shape) {
        const auto present = std::ranges::find_if(names, [this](const auto& name) { return has(name); });
        const auto& first = present == names.end() ? names.front() : *present;
        auto tensor = read(first, shape);
        if (!m_supply)
            return tensor;
        for (const auto& name : names)
            if (name != first && holds(name) && read(name, shape).equal(tensor))
                tensor = m_tensors[m_architecture.canonicalName(first)] = read(name, shape);
        for (const auto& name : names)
            if (!holds(name) && m_supply->has(name) && m_supply->make(name, shape).equal(tensor))
                m_tensors[m_architecture.canonicalName(name)] = tensor;
        return tensor;
    }

    const Architecture& m_architecture;
    NamedTensors m_tensors;
    const TensorSupply* m_supply;
    std::map<const void*, Matrix> m_tables;
};

} // namespace

NamedTensors collectTensors(Model model, const TensorSupply& supply, at::Device device, WeightScope scope) {
    NamedWeights weights(model.architecture, {}, &supply);
    buildWeights(model, weights, device, scope);
    return transformed(weights.tensors(), [](const std::string&, const Tensor& tensor) { return tensor.detach(); });
}

NamedTensors storedTensorsOf(const Model& model, WeightScope scope) {
    const StoredWeights stored(model.checkpoint, model.architecture);
    const auto& tokens = model.encoder.tokens;
    std::set<std::string> leftOut;
    if (scope == WeightScope::Encoder &&
        (tokens.isSameAs(model.decoder.tokens) || tokens.isSameAs(model.output.weight)))
        for (const auto& module : model.architecture.encoder.tokenEmbedding)
            leftOut.insert(module + ".weight");
    const auto has = [&](const std::string& name) { return !leftOut.contains(name) && stored.find(name); };
    const auto make = [&](const std::string& name, at::IntArrayRef) {
        if (!has(name))
            throw InputError(model.checkpoint.folder.string(), " no longer has the tensor ", name,
                             ". Open the model again.");
        return stored.find(name)->read().to(model.device(), at::kFloat);
    };
    return collectTensors(model, {has, make}, model.device(), scope);
}

std::shared_ptr<Model> modelWith(const Model& base, const NamedTensors& tensors, WeightScope scope) {
    auto model = std::make_shared<Model>(base);
    NamedWeights weights(base.architecture, tensors, nullptr);
    buildWeights(*model, weights, base.device(), scope);
    return model;
}

NamedTensors transformed(const NamedTensors& tensors,
                         const std::function<Tensor(const std::string& name, const Tensor&)>& change) {
    std::map<const void*, Tensor> changed;
    NamedTensors result;
    for (const auto& [name, tensor] : tensors) {
        auto& known = changed[tensor.unsafeGetTensorImpl()];
        if (!known.defined())
            known = change(name, tensor);
        result[name] = known;
    }
    return result;
}

std::int64_t elementCountOf(const NamedTensors& tensors) {
    std::int64_t count = 0;
    transformed(tensors, [&count](const std::string&, const Tensor& tensor) {
        count += tensor.numel();
        return tensor;
    });
    return count;
}

} // namespace headscope
