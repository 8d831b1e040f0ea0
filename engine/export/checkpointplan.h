#pragma once

#include "engine/export/exportshape.h"
#include "engine/export/tensoraxes.h"
#include "engine/model/loading/storedweights.h"
#include "engine/model/variant.h"

namespace headscope {

/// One tensor of an export, and where its values come from.
struct PlannedTensor {
    Weight source;
    /// The source's, but for its layer's number.
    std::string name;
    /// As safetensors spells it.
    std::string type;
    std::vector<std::int64_t> shape;
    std::optional<TensorAxis> axis;
    /// Set if changed weights replace the source's: that projection's weight, or for one dimension its bias.
    std::optional<BranchId> replacement;
    /// Added to a bias.
    Tensor shift;
    /// Defined if it replaces the source's values.
    Tensor trained;

    bool isReplaced() const { return replacement || trained.defined(); }
    /// Whether its values are other than the source's and zeros.
    bool isChanged() const { return isReplaced() || shift.defined() || source.update; }
    bool isCopy() const { return !axis && !isChanged(); }
    std::int64_t elementSize() const;
    std::int64_t bytes() const { return c10::multiply_integers(shape) * elementSize(); }
};

/// What an export will hold, worked out from the headers of the source's files. Gates are folded into the output
/// projections and an adapter is merged. Names, types and shards stay as they were, but changed tensors are fp32
/// unless the request rounds them. For ONNX and GGUF it is the compact checkpoint from which they are converted.
class CheckpointPlan {
public:
    /// Throws InputError if no checkpoint can hold the mask.
    CheckpointPlan(const std::shared_ptr<const Model>& model, const ExportRequest& request);

    /// The masked model that the export stands for.
    const Variant& variant() const { return m_variant; }
    /// The same, with changed weights rounded as they will be stored. Unset if none are.
    std::optional<Variant> roundedVariant() const;
    const ExportShape& shape() const { return m_shape; }
    const std::vector<std::vector<PlannedTensor>>& shards() const { return m_shards; }
    /// On the CPU, in the planned type and shape.
    Tensor valuesOf(const PlannedTensor& tensor) const;

    /// The files besides the weights, config.json and the card, by name.
    std::map<std::string, std::string> smallFiles() const;
    std::string config() const;
    /// Whether the config's dtype becomes float32, so that Transformers does not round the changed tensors.
    bool widensConfig() const;
    /// Of the tensors alone.
    std::int64_t tensorBytes() const;
    /// Of the whole folder, to within the few kilobytes of its headers and its card.
    std::int64_t folderBytes() const;
    /// Of the source's tensors. Those that share their place in a file count once.
    std::int64_t sourceTensorBytes() const { return m_sourceBytes; }
    std::int64_t parameters() const { return m_parameters; }

private:
    bool isAdapted() const { return !m_model->checkpoint.adapter.empty(); }
    bool isCompact() const {
        return m_request.format != ExportFormat::Compatible && m_request.format != ExportFormat::Stock;
    }
    /// From the source's tensors, or from changed ones, whose feed-forwards are narrow already.
    TensorAxes changedAxes(bool areReplaced) const;
    /// Empty for a tensor of a layer that is dropped.
    std::string exportedName(const std::string& canonical, const std::string& stored) const;
    std::map<std::string, BranchId> replacedTensors(const StoredWeights& weights) const;
    /// These two give null if nothing is rounded.
    std::shared_ptr<const Overrides> roundedProjections() const;
    std::shared_ptr<const Overrides> roundedTensors() const;
    /// Of smallFiles(), those that are not copied from the source.
    std::map<std::string, std::string> ownFiles() const;

    std::shared_ptr<const Model> m_model;
    ExportRequest m_request;
    Variant m_variant;
    ExportShape m_shape;
    std::vector<std::vector<PlannedTensor>> m_shards;
    bool m_untiesOutput = false;
    std::int64_t m_sourceBytes = 0;
    std::int64_t m_parameters = 0;
};

} // namespace headscope
