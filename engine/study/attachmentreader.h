#pragma once

#include "engine/model/model.h"
#include "engine/study/attachments.h"
#include "engine/weights/weightformats.h"

namespace headscope {

class AttachmentReader : public Attachments {
public:
    /// `root` has the two lists. Stand-ins that equal one of `known` are not made again, so that masks compare equal.
    AttachmentReader(const Archive& root, const TensorIndex& tensors, std::shared_ptr<const Model> model,
                     std::vector<Ablation> known, Cancellation cancellation);

    void transferWeights(const Archive& archive, std::optional<ChangedWeights>& weights) override;
    void transferStandIns(const Archive& archive, Ablation& ablation) override;

private:
    /// Into that list of the root's.
    int readIndex(const Archive& archive, const char* list) const;
    Tensor read(const std::string& name, at::IntArrayRef shape) const;
    ChangedWeights readWeights(int index) const;
    std::shared_ptr<const Replacements> readStandIns(int index, const Ablation& ablation) const;

    const Archive& m_root;
    const TensorIndex& m_tensors;
    std::shared_ptr<const Model> m_model;
    std::vector<Ablation> m_known;
    Cancellation m_cancellation;
    std::map<int, ChangedWeights> m_weights;
    std::map<int, std::shared_ptr<const Replacements>> m_standIns;
};

} // namespace headscope
