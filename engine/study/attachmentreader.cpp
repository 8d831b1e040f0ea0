#include "engine/study/attachmentreader.h"

#include "engine/model/loading/namedweights.h"
#include "engine/model/overrides.h"
#include "engine/model/replacements.h"
#include "engine/study/fields.h"

#include <ATen/ops/empty.h>

namespace headscope {
namespace {

enum class WeightsPart { Projections, Encoder, Whole, Layers };

bool haveEqualOutputs(const Replacements& replacements, const std::map<LayerId, Tensor>& outputs) {
    return std::ranges::equal(replacements.allOutputs(), outputs, [](const auto& first, const auto& second) {
        return first.first == second.first && first.second.equal(second.second);
    });
}

} // namespace

AttachmentReader::AttachmentReader(const Archive& root, const TensorIndex& tensors, std::shared_ptr<const Model> model,
                                   std::vector<Ablation> known, Cancellation cancellation)
    : m_root(root), m_tensors(tensors), m_model(std::move(model)), m_known(std::move(known)),
      m_cancellation(std::move(cancellation)) {}

int AttachmentReader::readIndex(const Archive& archive, const char* list) const {
    int index = 0;
    transfer(archive, index);
    const auto& entries = m_root.field(list).json();
    archive.require(entries.is_array() && index >= 0 && index < std::ssize(entries), concat("point into ", list));
    return index;
}

void AttachmentReader::transferWeights(const Archive& archive, std::optional<ChangedWeights>& weights) {
    if (archive.json().is_null())
        return;
    const int index = readIndex(archive, "weights");
    if (!m_weights.contains(index))
        m_weights[index] = readWeights(index);
    weights = m_weights.at(index);
}

void AttachmentReader::transferStandIns(const Archive& archive, Ablation& ablation) {
    const int index = readIndex(archive, "stand_ins");
    if (!m_standIns.contains(index))
        m_standIns[index] = readStandIns(index, ablation);
    ablation.replacements = m_standIns.at(index);
}

Tensor AttachmentReader::read(const std::string& name, at::IntArrayRef shape) const {
    m_cancellation.check();
    const auto found = m_tensors.find(name);
    // A checkpoint may store a vector as a row, and trained tensors keep its shapes.
    const auto fits = [shape](const auto& stored) {
        return shape.equals(stored.shape) || (shape.size() == 1 && stored.elementCount() == shape[0]);
    };
    if (found == m_tensors.end() || found->second.type != "F32" || !fits(found->second))
        throw InputError(m_root.context().file.string(), " does not fit the model: it has no tensor ", printable(name),
                         " of the shape ", shape, ". Open it with the model that it was saved with.");
    auto values = at::empty(found->second.shape, at::kFloat);
    if (values.numel() > 0)
        found->second.read(values.mutable_data_ptr());
    return values.to(m_model->device());
}

ChangedWeights AttachmentReader::readWeights(int index) const {
    const auto list = m_root.field("weights");
    const auto entry = list.item(index);
    ChangedWeights weights;
    std::map<std::string, std::string> tied;
    auto part = WeightsPart::Projections;
    entry("description", weights.description)("trained", weights.isTrained)("tied", tied);
    transferChoice(entry.field("part"), part, {"projections", "encoder", "whole", "layers"});
    std::optional<Cut> stored;
    if (entry.mayHave("cut"))
        entry("cut", stored);
    const auto cut = stored.value_or(Cut());
    const auto narrowed = describedWith(*m_model, cut);

    const auto prefix = concat("weights/", index, '/');
    const auto& architecture = m_model->architecture;
    if (part == WeightsPart::Projections) {
        std::map<BranchId, Linear> projections;
        for (const auto branch : branchesOf(*m_model)) {
            const auto name = prefix + outputProjectionName(architecture, branch);
            if (!m_tensors.contains(name + ".weight"))
                continue;
            const auto& original = outputProjection(*m_model, branch);
            const auto outputs = original.weight.outputs();
            auto& projection = projections[branch];
            const auto inputs =
                branch.isFeedForward ? narrowed.architecture.unitsOf(branch.layer) : original.weight.inputs();
            projection.weight = {read(name + ".weight", {outputs, inputs}).t(), Matrix::Use::Products};
            if (original.bias.defined())
                projection.bias = read(name + ".bias", {outputs}).flatten();
        }
        weights.overrides = std::make_shared<Overrides>(*m_model, std::move(projections), cut);
    } else {
        const auto storedName = [&](const std::string& name) {
            const auto canonical = architecture.canonicalName(name);
            return prefix + (tied.contains(canonical) ? tied.at(canonical) : canonical);
        };
        const TensorSupply supply{
            [&](const std::string& name) { return m_tensors.contains(storedName(name)); },
            [&](const std::string& name, at::IntArrayRef shape) { return read(storedName(name), shape); }};
        const auto scope = part == WeightsPart::Encoder  ? WeightScope::Encoder
                           : part == WeightsPart::Layers ? WeightScope::Layers
                                                         : WeightScope::Whole;
        weights.overrides = std::make_shared<Overrides>(
            *m_model, collectTensors(narrowed, supply, m_model->device(), scope), scope, cut);
    }
    return changedWeightsOf(weights.overrides, weights.description, weights.isTrained);
}

std::shared_ptr<const Replacements> AttachmentReader::readStandIns(int index, const Ablation& ablation) const {
    const auto list = m_root.field("stand_ins");
    const auto entry = list.item(index);
    const auto savedDonors = entry.field("donors");
    const bool isMean = ablation.kind == AblationKind::Mean;
    savedDonors.require(savedDonors.json().is_array() && savedDonors.json().empty() == isMean,
                        "list the examples of a resample");
    const auto& architecture = m_model->architecture;
    const auto layout = architecture.headLayout();
    const bool hasBothStacks = layout.layerCount(AttentionKind::Cross) > 0;
    std::vector<Replacements::Donor> donors(savedDonors.json().size());
    std::int64_t inputRows = 0, decoderRows = 0;
    for (std::size_t place = 0; place < donors.size(); ++place) {
        int input = 0, decoder = 0;
        savedDonors.item(place)("key", donors[place].sourceKey)("input", input)("decoder", decoder);
        savedDonors.require(input > 0 && decoder >= (hasBothStacks ? 1 : 0), "count each example's tokens");
        donors[place].input = {std::exchange(inputRows, inputRows + input), input};
        donors[place].decoder = {std::exchange(decoderRows, decoderRows + decoder), decoder};
    }

    std::map<LayerId, Tensor> outputs;
    for (const auto layer : layout.layers()) {
        const auto rows = isMean ? 1 : layer.kind == architecture.inputKind() ? inputRows : decoderRows;
        if (!layout.heads(layer).empty())
            outputs[layer] = read(concat("stand_ins/", index, '/', layer.name()),
                                  {rows, outputProjection(*m_model, {layer}).weight.inputs()});
    }
    for (const auto& known : m_known)
        if (known.kind == ablation.kind && known.seed == ablation.seed &&
            haveEqualOutputs(*known.replacements, outputs))
            return known.replacements;
    return std::make_shared<const Replacements>(m_model, std::move(outputs), std::move(donors), ablation.seed);
}

} // namespace headscope
