#pragma once

#include "engine/model/architecture.h"
#include "engine/weights/tensorstore.h"

namespace headscope {

/// What a LoRA adds to one tensor: scale * up * down. A bias has only `up`.
struct LowRankUpdate {
    std::optional<StoredTensor> down;
    std::optional<StoredTensor> up;
    /// DoRA: the length of each output's weights after the update.
    std::optional<StoredTensor> magnitude;
    double scale = 1;
    /// The tensor is stored as [inputs, outputs], as an embedding is.
    bool isTransposed = false;
};

/// The changes that a PEFT LoRA folder makes to its base model. Opening it reads no tensor.
class Adapter {
public:
    struct Replacement {
        std::string name;
        StoredTensor tensor;
    };

    /// adapter_config.json. Throws InputError for an adapter that cannot be merged into its base.
    static Config readConfig(const fs::path& folder);
    Adapter(const fs::path& folder, const Architecture& architecture);

    const StoredTensor* replacementOf(const std::string& name) const;
    /// Both by canonical name. Replacements are modules that were trained whole, such as a classifier.
    const std::map<std::string, Replacement>& replacements() const { return m_replacements; }
    const std::map<std::string, LowRankUpdate>& updates() const { return m_updates; }

private:
    void add(const std::string& name, const StoredTensor& tensor, const Config& config);

    const Architecture& m_architecture;
    std::map<std::string, Replacement> m_replacements;
    std::map<std::string, LowRankUpdate> m_updates;
};

} // namespace headscope
