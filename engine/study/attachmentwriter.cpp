#include "engine/study/attachmentwriter.h"

#include "engine/model/overrides.h"
#include "engine/model/replacements.h"
#include "engine/study/fields.h"
#include "engine/weights/checksummedfile.h"

namespace headscope {

AttachmentWriter::AttachmentWriter(const Archive& root, const Model& model) : m_root(root), m_model(model) {
    for (const char* list : {"weights", "stand_ins"})
        root.json()[list] = nlohmann::json::array();
}

void AttachmentWriter::transferWeights(const Archive& archive, std::optional<ChangedWeights>& weights) {
    if (!weights)
        return;
    const auto known = std::ranges::find(m_weights, weights->overrides);
    archive.json() = known - m_weights.begin();
    if (known == m_weights.end())
        addWeights(*weights);
}

void AttachmentWriter::transferStandIns(const Archive& archive, Ablation& ablation) {
    const auto known = std::ranges::find(m_standIns, ablation.replacements);
    archive.json() = known - m_standIns.begin();
    if (known != m_standIns.end())
        return;
    addStandIns(*ablation.replacements);
    m_standIns.push_back(ablation.replacements);
}

void AttachmentWriter::add(std::string name, const Tensor& tensor) {
    m_tensors.push_back({std::move(name), tensor.sizes().vec(), [tensor] { return tensor; }});
}

void AttachmentWriter::addWeights(ChangedWeights weights) {
    const auto& overrides = *weights.overrides;
    const auto prefix = concat("weights/", m_weights.size(), '/');
    for (const auto& [branch, projection] : overrides.projections()) {
        const auto name = prefix + outputProjectionName(m_model.architecture, branch);
        m_tensors.push_back({name + ".weight",
                             {projection.weight.outputs(), projection.weight.inputs()},
                             [weight = projection.weight] { return weight.dense().t(); }});
        if (projection.bias.defined())
            add(name + ".bias", projection.bias);
    }
    std::map<const void*, std::string> written;
    std::map<std::string, std::string> tied;
    for (const auto& [name, tensor] : overrides.tensors()) {
        if (const auto [first, isNew] = written.emplace(tensor.unsafeGetTensorImpl(), name); isNew)
            add(prefix + name, tensor);
        else
            tied[name] = first->second;
    }
    const auto* part = overrides.tensors().empty()                 ? "projections"
                       : overrides.scope() == WeightScope::Encoder ? "encoder"
                       : overrides.scope() == WeightScope::Layers  ? "layers"
                                                                   : "whole";
    m_root.json()["weights"].push_back(
        {{"description", weights.description}, {"trained", weights.isTrained}, {"part", part}, {"tied", tied}});
    auto cut = weights.cut;
    Archive(m_root.json()["weights"].back(), m_root.context())("cut", cut);
    m_weights.push_back(std::move(weights.overrides));
}

void AttachmentWriter::addStandIns(const Replacements& replacements) {
    for (const auto& [layer, outputs] : replacements.allOutputs())
        add(concat("stand_ins/", m_standIns.size(), '/', layer.name()), outputs);
    auto donors = nlohmann::json::array();
    for (const auto& donor : replacements.donors())
        donors.push_back(
            {{"key", donor.sourceKey}, {"input", donor.input.queries}, {"decoder", donor.decoder.queries}});
    m_root.json()["stand_ins"].push_back({{"donors", donors}});
}

void AttachmentWriter::write(const fs::path& path, const std::string& textName, const std::string& text,
                             const Cancellation& cancellation, const ProgressCallback& progress) const {
    std::vector<std::pair<std::string, StoredTensor>> entries;
    for (const auto& planned : m_tensors) {
        auto& stored = entries.emplace_back(planned.name, StoredTensor{.type = "F32", .shape = planned.shape}).second;
        stored.bytes = logicalBytesOf(stored);
    }
    // Last, so that the floats are aligned.
    entries.emplace_back(textName, StoredTensor{.type = "U8", .shape = {std::ssize(text)}, .bytes = text.size()});
    writeWithChecksum(path, entries, [&](const WriteBytes& write) {
        for (std::int64_t done = 0; const auto& planned : m_tensors) {
            cancellation.check();
            progress({"Saving the study", done++, std::ssize(m_tensors)});
            const auto values = planned.make().detach().to(at::kCPU, at::kFloat).contiguous();
            write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
        }
        write(text);
    });
}

} // namespace headscope
