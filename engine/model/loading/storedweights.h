#pragma once

#include "engine/core/device.h"
#include "engine/hub/checkpoint.h"
#include "engine/model/loading/adapter.h"
#include "engine/model/tensor.h"

namespace headscope {

/// One tensor of a checkpoint, as its adapter leaves it.
struct Weight {
    /// As the file spells it, without any wrapper of training.
    std::string name;
    StoredTensor stored;
    std::optional<LowRankUpdate> update;
    bool isAdapted = false;

    /// On the CPU: in fp32 if it has an update, else in the type in which it is stored.
    Tensor read() const;
    /// Of what read() returns.
    std::int64_t elementSize() const;
    /// Calls back with a matrix's consecutive rows, so that it never lies in memory twice. They pass through `buffer`:
    /// freed blocks between the weights that stay would be a third of the model's size.
    void readInSlabs(std::vector<char>& buffer,
                     const std::function<void(std::int64_t firstRow, const Tensor& rows)>& take) const;
};

/// A checkpoint's tensors by name, whichever way the name is spelt. Opening it reads none of them.
class StoredWeights {
public:
    StoredWeights(const Checkpoint& checkpoint, const Architecture& architecture);

    const Weight* find(const std::string& name) const;
    /// By canonical name.
    const std::map<std::string, Weight>& all() const { return m_weights; }
    /// Whether the description lists it among those that play no part.
    bool isIgnorable(const Weight& weight) const;
    /// The one that config.json names, or else that of most of the stored numbers.
    Precision precision() const;
    /// Whether a config for these weights must no longer tie the output to the embedding.
    bool untiesOutput() const { return m_untiesOutput; }

private:
    void untie(const Adapter& adapter, const fs::path& folder);

    const Architecture& m_architecture;
    std::map<std::string, Weight> m_weights;
    bool m_untiesOutput = false;
};

} // namespace headscope
