#pragma once

#include "engine/model/loading/storedweights.h"
#include "engine/model/loading/weightsource.h"
#include "engine/model/model.h"

#include <set>

namespace headscope {

/// Reads a checkpoint's tensors, checking shapes and keeping account of what was used.
class WeightReader : public WeightSource {
public:
    /// For a model whose checkpoint, architecture and precision are set. Throws InputError if it would not fit in
    /// memory.
    WeightReader(const Model& model, StoredWeights weights, at::Device device, Cancellation cancellation,
                 ProgressCallback progress);

    bool has(const std::string& name) const override { return m_weights.find(name) != nullptr; }
    Tensor read(const std::string& name, at::IntArrayRef shape) override;
    Tensor readVector(const std::vector<std::string>& names, std::int64_t size) override;
    Matrix readMatrix(const std::vector<Part>& parts, std::int64_t inputs, Matrix::Use use) override;
    Matrix readTied(const std::vector<std::string>& modules, std::int64_t inputs, std::int64_t outputs,
                    Matrix::Use use) override;

    /// A tensor left over means that the checkpoint computes something that the description does not.
    void requireAllUsed() const;
    const StoredWeights& weights() const { return m_weights; }
    /// Canonical names.
    const std::set<std::string>& usedNames() const { return m_used; }
    std::int64_t parameterCount() const { return m_parameterCount; }

private:
    const Weight& take(const std::string& name, at::IntArrayRef shape);
    /// Counts the others as used: they are its copies.
    std::string firstPresent(const std::vector<std::string>& names);
    /// On a GPU, weights that are stored in the half precision in which they are wanted stay in it.
    bool staysHalf(const Weight& weight) const;
    double bytesInMemory() const;
    bool equals(const Weight& weight, const Matrix& table);

    fs::path m_folder;
    const Architecture& m_architecture;
    StoredWeights m_weights;
    at::Device m_device;
    Precision m_precision;
    Cancellation m_cancellation;
    ProgressCallback m_progress;
    std::vector<char> m_buffer;
    std::set<std::string> m_used;
    std::map<std::string, Matrix> m_tables;
    std::int64_t m_parameterCount = 0;
};

} // namespace headscope
