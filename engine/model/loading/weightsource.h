#pragma once

#include "engine/model/kernels/matrix.h"

namespace headscope {

/// Hands out a model's tensors by their names in a checkpoint, on one device. They are in fp32, but for matrices that
/// are stored in the precision in which a GPU wants them.
class WeightSource {
public:
    /// One module's share of a matrix.
    struct Part {
        std::string module;
        std::int64_t outputs = 0;
    };

    virtual ~WeightSource() = default;

    virtual bool has(const std::string& name) const = 0;
    virtual Tensor read(const std::string& name, at::IntArrayRef shape) = 0;
    /// The first of the named tensors that it has, of any shape with so many elements.
    virtual Tensor readVector(const std::vector<std::string>& names, std::int64_t size) = 0;
    /// The parts' weights side by side.
    virtual Matrix readMatrix(const std::vector<Part>& parts, std::int64_t inputs, Matrix::Use use) = 0;
    /// The weight of the first of the modules that it has. Equal tables share their memory, in the layout for the
    /// first use.
    virtual Matrix readTied(const std::vector<std::string>& modules, std::int64_t inputs, std::int64_t outputs,
                            Matrix::Use use) = 0;
};

} // namespace headscope
