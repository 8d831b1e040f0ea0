#pragma once

#include "engine/core/cancellation.h"
#include "engine/io/files.h"
#include "engine/model/tensor.h"

#include <variant>

namespace headscope {

/// A graph of ONNX's standard operators, in operator set 20. Values go by their names.
class OnnxGraph {
public:
    using Value = std::string;
    using Integers = std::vector<std::int64_t>;
    using Attributes = std::map<std::string, std::variant<std::int64_t, float, std::string, Integers>>;
    /// A size, or the name of one that varies.
    using Dimensions = std::vector<std::variant<std::int64_t, std::string>>;

    /// Of int64.
    Value input(const std::string& name, const Dimensions& dimensions);
    /// Of fp32.
    void output(const std::string& name, const Value& value, const Dimensions& dimensions);

    Value constant(const Tensor& tensor);
    Value number(double value);
    Value integer(std::int64_t value);
    Value integers(const Integers& values);
    Value node(const std::string& type, const std::vector<Value>& inputs, const Attributes& attributes = {});
    Value cast(const Value& value, at::ScalarType type);
    Value slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end);
    /// Along the last axis. A part of size 0 has no name.
    std::vector<Value> split(const Value& value, const Integers& sizes);
    Value unsqueezed(const Value& value, const Integers& axes) { return node("Unsqueeze", {value, integers(axes)}); }

    /// Weights that a protocol buffer has no room for go beside it, into its name with ".data". Returns the bytes
    /// written.
    std::int64_t write(const fs::path& path, const Cancellation& cancellation) const;

private:
    void addNode(const std::string& type, const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                 const Attributes& attributes);
    Value newName(const std::string& stem) { return stem + '_' + std::to_string(++m_names); }

    /// The nodes, inputs and outputs, as fields of the graph's message.
    std::string m_fields;
    std::vector<std::pair<Value, Tensor>> m_constants;
    int m_names = 0;
};

} // namespace headscope
