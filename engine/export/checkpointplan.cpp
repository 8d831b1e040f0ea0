#include "engine/export/checkpointplan.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/export/meanfolding.h"
#include "engine/export/provenance.h"
#include "engine/export/scripts.h"
#include "engine/export/shapeconfig.h"
#include "engine/export/sharedsettings.h"
#include "engine/hub/embedderfiles.h"
#include "engine/model/loading/compactformat.h"
#include "engine/model/loading/namedweights.h"

#include <nlohmann/json.hpp>
#include <numeric>

namespace headscope {
namespace {

at::ScalarType scalarTypeOf(const std::string& type) {
    static const std::map<std::string, at::ScalarType> types{
        {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}, {"F64", at::kDouble}};
    return types.at(type);
}

bool isHalfPrecision(const std::string& type) {
    return type == "F16" || type == "BF16";
}

auto placeOf(const StoredTensor& tensor) {
    return std::tuple(tensor.file, tensor.offset, tensor.shape, tensor.strides);
}

/// PyTorch's files list a tied table under each of its names. Safetensors cannot share bytes, so all but one name go,
/// as in save_pretrained(), and the config ties them again.
std::set<const Weight*> tiedAliases(const StoredWeights& weights, const Architecture& architecture) {
    const bool mayTieOutput = architecture.output.projection.size() > 1;
    if (!mayTieOutput || weights.untiesOutput())
        return {};
    auto modules = architecture.outputStack().tokenEmbedding;
    // The table that both stacks share is the one to which the others are tied.
    const auto isShared = [&](const std::string& module) {
        return architecture.hasBothStacks() && module != architecture.encoder.tokenEmbedding.front() &&
               module != architecture.decoder.tokenEmbedding.front() &&
               module != architecture.output.projection.front();
    };
    std::ranges::stable_partition(modules, isShared);
    const Weight* table = nullptr;
    std::set<const Weight*> aliases;
    for (const auto& module : modules) {
        const auto* weight = weights.find(module + ".weight");
        if (!weight || weight == table || weight->isAdapted)
            continue;
        if (!table)
            table = weight;
        else if (placeOf(weight->stored) == placeOf(table->stored))
            aliases.insert(weight);
    }
    return aliases;
}

template <typename Value>
std::optional<Value> lookUp(const std::map<std::string, Value>& values, const std::string& name) {
    const auto found = values.find(name);
    return found == values.end() ? std::nullopt : std::optional(found->second);
}

Tensor rounded(const Tensor& values, const PlannedTensor& tensor) {
    auto result = values.to(scalarTypeOf(tensor.type));
    if (tensor.isReplaced() && !result.isfinite().all().item<bool>())
        throw InputError("The changed values of ", tensor.source.name, " do not fit in ", tensor.type,
                         ". Export them in fp32, or refit them.");
    return result;
}

} // namespace

std::int64_t PlannedTensor::elementSize() const {
    // A copy may be a buffer of integers.
    if (isCopy())
        return static_cast<std::int64_t>(source.stored.bytes) / std::max<std::int64_t>(1, source.stored.elementCount());
    return static_cast<std::int64_t>(at::elementSize(scalarTypeOf(type)));
}

CheckpointPlan::CheckpointPlan(const std::shared_ptr<const Model>& model, const ExportRequest& request)
    : m_model(model), m_request(request), m_variant(model, request.mask),
      m_shape(exportShapeOf(model->architecture, request.mask.cut(), request.format)),
      m_parameters(model->parameterCount) {
    requireExportableAblation(m_variant);
    const StoredWeights weights(model->checkpoint, model->architecture);
    const auto aliases = tiedAliases(weights, model->architecture);
    const auto sourceAxes = changedAxes(false), replacedAxes = changedAxes(true);
    const auto replaced = replacedTensors(weights);
    const auto shifts = biasShifts(m_variant);
    m_untiesOutput = weights.untiesOutput();

    std::map<fs::path, std::vector<PlannedTensor>> byFile;
    std::set<decltype(placeOf({}))> places;
    for (const auto& [name, weight] : weights.all()) {
        // A base model's own head has no place beside an adapter's.
        if (aliases.contains(&weight) || (isAdapted() && !model->tensorNames.contains(name)))
            continue;
        if (places.insert(placeOf(weight.stored)).second)
            m_sourceBytes += static_cast<std::int64_t>(weight.stored.bytes);
        PlannedTensor tensor{.source = weight,
                             .name = exportedName(name, weight.name),
                             .type = weight.stored.type,
                             .shape = weight.stored.shape,
                             .replacement = lookUp(replaced, name),
                             .shift = lookUp(shifts, name).value_or(Tensor())};
        if (tensor.name.empty()) {
            m_parameters -= model->tensorNames.contains(name) ? weight.stored.elementCount() : 0;
            continue;
        }
        if (const auto& overrides = m_variant.overrides())
            tensor.trained = lookUp(overrides->tensors(), name).value_or(Tensor());
        tensor.axis = lookUp(tensor.isReplaced() ? replacedAxes : sourceAxes, name);
        const bool isRounded = tensor.isReplaced() && request.roundsToSourceType() && !weight.update;
        if (weight.update || (tensor.isChanged() && !isRounded && isHalfPrecision(tensor.type)))
            tensor.type = "F32";
        if (tensor.axis)
            tensor.shape.at(tensor.axis->dimension) = tensor.axis->size;
        m_parameters += c10::multiply_integers(tensor.shape) - weight.stored.elementCount();
        byFile[isAdapted() ? fs::path() : weight.stored.file].push_back(std::move(tensor));
    }
    for (auto& [file, tensors] : byFile) {
        // Wider types go first, so that every tensor is aligned.
        std::ranges::stable_sort(tensors, std::greater(), &PlannedTensor::elementSize);
        m_shards.push_back(std::move(tensors));
    }
}

TensorAxes CheckpointPlan::changedAxes(bool areReplaced) const {
    const auto& architecture = areReplaced ? m_variant.model().architecture : m_model->architecture;
    const auto source = architecture.headLayout();
    TensorAxes axes;
    for (const auto layer : source.layers()) {
        const auto wanted = m_shape.layout.heads(layer);
        if (source.heads(layer) != wanted || m_variant.featureGates(layer).defined())
            axes.merge(headAxes(architecture, layer, wanted));
        if (m_request.format == ExportFormat::Stock && layer.index == 0 && layer.kind != AttentionKind::Cross &&
            !architecture.stackOf(layer.kind).positionBias.empty())
            axes.merge(biasTableAxes(architecture, layer, wanted));
    }
    const auto cut = m_request.mask.cut();
    for (const auto& [layer, width] : m_shape.widths) {
        std::vector<int> units(architecture.unitsOf(layer));
        std::iota(units.begin(), units.end(), 0);
        if (!areReplaced && cut.keptUnits.contains(layer))
            units = cut.keptUnits.at(layer);
        if (cut.keptUnits.contains(layer) || std::ssize(units) != width.units)
            axes.merge(unitAxes(architecture, layer, units, width.units));
    }
    return axes;
}

std::string CheckpointPlan::exportedName(const std::string& canonical, const std::string& stored) const {
    if (m_shape.droppedLayers.empty())
        return stored;
    const auto& architecture = m_model->architecture;
    for (const auto& [layer, width] : m_shape.widths)
        if (const auto prefix = architecture.prefixOf(layer); canonical.starts_with(prefix))
            return m_shape.droppedLayers.contains(layer)
                       ? ""
                       : replaceAll(stored, prefix, architecture.prefixOf(m_shape.renumbered(layer)));
    return stored;
}

std::map<std::string, BranchId> CheckpointPlan::replacedTensors(const StoredWeights& weights) const {
    std::map<std::string, BranchId> replaced;
    if (!m_variant.overrides())
        return replaced;
    const auto& architecture = m_model->architecture;
    for (const auto& [branch, projection] : m_variant.overrides()->projections()) {
        const auto module = outputProjectionName(architecture, branch);
        if (projection.bias.defined() != (weights.find(module + ".bias") != nullptr))
            throw InputError("This checkpoint cannot hold the changed weights: only one of them has a bias in ", module,
                             ". Export with the original weights.");
        for (const char* part : {".weight", ".bias"})
            replaced[architecture.canonicalName(module + part)] = branch;
    }
    return replaced;
}

Tensor CheckpointPlan::valuesOf(const PlannedTensor& tensor) const {
    Tensor values;
    if (tensor.replacement) {
        const auto& projection = outputProjection(m_variant.model(), *tensor.replacement);
        values = tensor.shape.size() == 1 ? projection.bias.cpu() : projection.weight.dense().cpu();
        if (!m_model->architecture.isTransposed(tensor.source.name))
            values = values.t();
    } else {
        values = tensor.trained.defined() ? tensor.trained.cpu() : tensor.source.read();
    }
    if (tensor.shift.defined())
        values = values.to(at::kFloat) + tensor.shift;
    if (const auto& axis = tensor.axis) {
        // The changed weights are the open model's own memory, so nothing here works in place.
        if (const auto gates = m_variant.featureGates(axis->layer); axis->takesGates && gates.defined())
            values = (values.transpose(axis->dimension, -1) * gates.cpu()).transpose(axis->dimension, -1);
        values = axis->appliedTo(values);
    }
    return rounded(values, tensor).contiguous();
}

std::shared_ptr<const Overrides> CheckpointPlan::roundedProjections() const {
    std::map<BranchId, Linear> projections;
    for (const auto& shard : m_shards) {
        for (const auto& tensor : shard) {
            if (!tensor.replacement || !isHalfPrecision(tensor.type))
                continue;
            if (projections.empty())
                projections = m_variant.overrides()->projections();
            auto& projection = projections.at(*tensor.replacement);
            if (tensor.shape.size() == 1) {
                projection.bias = rounded(projection.bias, tensor).to(at::kFloat);
                continue;
            }
            const auto values = projection.weight.dense();
            projection.weight = Matrix(values.size(0), values.size(1), Matrix::Use::Products, values.device());
            // The weights of heads that are off never reach the file, so they may overflow.
            projection.weight.fill(0, values.to(scalarTypeOf(tensor.type)).nan_to_num().t());
        }
    }
    return projections.empty()
               ? nullptr
               : std::make_shared<Overrides>(*m_model, std::move(projections), m_variant.overrides()->cut());
}

std::shared_ptr<const Overrides> CheckpointPlan::roundedTensors() const {
    std::map<const void*, at::ScalarType> types;
    for (const auto& shard : m_shards)
        for (const auto& tensor : shard)
            if (tensor.trained.defined() && isHalfPrecision(tensor.type))
                types[tensor.trained.unsafeGetTensorImpl()] = scalarTypeOf(tensor.type);
    if (types.empty())
        return nullptr;
    const auto round = [&types](const std::string&, const Tensor& values) {
        const auto type = types.find(values.unsafeGetTensorImpl());
        return type == types.end() ? values : values.to(type->second).nan_to_num().to(at::kFloat);
    };
    const auto& overrides = *m_variant.overrides();
    return std::make_shared<Overrides>(*m_model, transformed(overrides.tensors(), round), overrides.scope(),
                                       overrides.cut());
}

std::optional<Variant> CheckpointPlan::roundedVariant() const {
    auto overrides = roundedProjections();
    if (!overrides)
        overrides = roundedTensors();
    if (!overrides)
        return std::nullopt;
    auto mask = m_request.mask;
    mask.setWeights({.overrides = overrides});
    return Variant(m_model, mask);
}

std::map<std::string, std::string> CheckpointPlan::ownFiles() const {
    if (!isCompact())
        return {};
    std::map<std::string, std::string> files{
        {manifestFileName, spellManifest(m_shape.renumberedLayout(), m_shape.renumberedWidths())}};
    if (m_request.format != ExportFormat::Compact)
        return files;
    files["load_pruned.py"] = loadPrunedScript();
    if (m_model->architecture.task->classifies)
        files["to_onnx.py"] = toOnnxScript();
    return files;
}

std::map<std::string, std::string> CheckpointPlan::smallFiles() const {
    auto files = ownFiles();
    for (const auto& file : copiedFiles(m_model->checkpoint)) {
        const bool isTemplate = file.parent_path().filename() == chatTemplatesFolder;
        const auto name = (isTemplate ? chatTemplatesFolder / file.filename() : file.filename()).string();
        files[name] =
            name.ends_with("_config.json") ? withoutLocalSettings(readFile(file), file.string()) : readFile(file);
    }
    const auto embedder = modulesFolder(m_model->checkpoint);
    for (const auto& name : embedderFiles(embedder))
        files[name.string()] = readFile(embedder / name);
    return files;
}

bool CheckpointPlan::widensConfig() const {
    const auto& config = m_model->architecture.config;
    const auto named = config["dtype"] ? config["dtype"] : config["torch_dtype"];
    bool hasWideChanges = false;
    bool hasHalves = false;
    for (const auto& shard : m_shards) {
        for (const auto& tensor : shard) {
            hasWideChanges = hasWideChanges || (tensor.isChanged() && !isHalfPrecision(tensor.type));
            hasHalves = hasHalves || isHalfPrecision(tensor.type);
        }
    }
    // Without a dtype in the config, Transformers takes that of the first tensor.
    return hasWideChanges && (named.isText() ? named.text().ends_with("float16") : hasHalves);
}

std::string CheckpointPlan::config() const {
    const auto& source = m_model->architecture.config;
    const bool listsHeads = source["pruned_heads"] && !source["pruned_heads"].keys().empty();
    const auto file = m_model->checkpoint.folder / "config.json";
    if (!isAdapted() && !m_model->architecture.isConfigCorrected && !listsHeads && !widensConfig() &&
        m_request.format == ExportFormat::Compatible)
        return withoutLocalSettings(readFile(file), file.string());
    auto config = nlohmann::ordered_json::parse(withoutLocalSettings(source.spelling(), file.string()));
    config.erase("pruned_heads");
    if (isAdapted() || widensConfig())
        config["dtype"] = config["torch_dtype"] = "float32";
    if (m_untiesOutput)
        config["tie_word_embeddings"] = false;
    stateLayers(config, m_model->architecture, m_shape);
    if (m_request.format == ExportFormat::Stock)
        stateSizes(config, m_model->architecture, m_shape);
    if (m_request.format == ExportFormat::Compact)
        config["auto_map"] = {{m_model->architecture.task->autoClass, prunedModelClass}};
    return config.dump(2) + '\n';
}

std::int64_t CheckpointPlan::tensorBytes() const {
    std::int64_t bytes = 0;
    for (const auto& shard : m_shards)
        for (const auto& tensor : shard)
            bytes += tensor.bytes();
    return bytes;
}

std::int64_t CheckpointPlan::folderBytes() const {
    auto bytes = tensorBytes();
    for (const auto& [name, contents] : ownFiles())
        bytes += std::ssize(contents);
    for (const auto& file : copiedFiles(m_model->checkpoint))
        bytes += static_cast<std::int64_t>(fs::file_size(file));
    const auto embedder = modulesFolder(m_model->checkpoint);
    for (const auto& name : embedderFiles(embedder))
        bytes += static_cast<std::int64_t>(fs::file_size(embedder / name));
    return bytes;
}

} // namespace headscope
