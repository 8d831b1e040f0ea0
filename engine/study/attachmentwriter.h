#pragma once

#include "engine/core/listener.h"
#include "engine/model/model.h"
#include "engine/study/attachments.h"

namespace headscope {

class AttachmentWriter : public Attachments {
public:
    /// Its two lists go into `root`.
    AttachmentWriter(const Archive& root, const Model& model);

    void transferWeights(const Archive& archive, std::optional<ChangedWeights>& weights) override;
    void transferStandIns(const Archive& archive, Ablation& ablation) override;

    /// Replaces the file whole or not at all, with the tensors and with `text` as a tensor of bytes.
    void write(const std::filesystem::path& path, const std::string& textName, const std::string& text,
               const Cancellation& cancellation, const ProgressCallback& progress) const;

private:
    /// Made as it is written, since unpacking all at once would double their memory.
    struct PlannedTensor {
        std::string name;
        std::vector<std::int64_t> shape;
        std::function<Tensor()> make;
    };

    void add(std::string name, const Tensor& tensor);
    void addWeights(ChangedWeights weights);
    void addStandIns(const Replacements& replacements);

    const Archive& m_root;
    const Model& m_model;
    std::vector<std::shared_ptr<const Overrides>> m_weights;
    std::vector<std::shared_ptr<const Replacements>> m_standIns;
    std::vector<PlannedTensor> m_tensors;
};

} // namespace headscope
