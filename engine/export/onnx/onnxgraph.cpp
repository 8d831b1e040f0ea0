#include "engine/export/onnx/onnxgraph.h"

#include <ATen/ops/scalar_tensor.h>
#include <protozero/pbf_writer.hpp>

namespace headscope {
namespace {

using ProtoWriter = protozero::pbf_writer;

/// The numbers of the fields in onnx.proto.
namespace field {
enum Model { IrVersion = 1, ProducerName = 2, ModelGraph = 7, OperatorSets = 8, OperatorSetVersion = 2 };
enum Graph { Nodes = 1, GraphName = 2, Initialisers = 5, GraphInputs = 11, GraphOutputs = 12 };
enum Node { Inputs = 1, Outputs = 2, Operator = 4, NodeAttributes = 5 };
enum Attribute { AttributeName = 1, Float = 2, Integer = 3, Text = 4, IntegerList = 8, AttributeType = 20 };
enum Constant { Shape = 1, DataType = 2, ConstantName = 8, Bytes = 9, ExternalData = 13, DataLocation = 14 };
enum Entry { EntryKey = 1, EntryValue = 2 };
enum Port {
    PortName = 1,
    PortType = 2,
    TensorType = 1,
    ElementType = 1,
    PortShape = 2,
    Dimension = 1,
    Size = 1,
    SizeName = 2
};
} // namespace field

constexpr int irVersion = 9;
constexpr int operatorSet = 20;
/// A protocol buffer holds under 2 GiB. Shapes must stay inside it, for runtimes to infer from.
constexpr std::int64_t mostInlineBytes = 2'000'000'000;
constexpr std::size_t smallestExternalBytes = 1024;

int onnxTypeOf(at::ScalarType type) {
    static const std::map<at::ScalarType, int> types{
        {at::kFloat, 1}, {at::kByte, 2}, {at::kChar, 3}, {at::kLong, 7}, {at::kBool, 9}};
    return types.at(type);
}

void addPort(ProtoWriter port, const std::string& name, at::ScalarType type, const OnnxGraph::Dimensions& dimensions) {
    port.add_string(field::PortName, name);
    ProtoWriter portType(port, field::PortType);
    ProtoWriter tensor(portType, field::TensorType);
    tensor.add_int32(field::ElementType, onnxTypeOf(type));
    ProtoWriter shape(tensor, field::PortShape);
    for (const auto& size : dimensions) {
        ProtoWriter dimension(shape, field::Dimension);
        if (const auto* fixed = std::get_if<std::int64_t>(&size))
            dimension.add_int64(field::Size, *fixed);
        else
            dimension.add_string(field::SizeName, std::get<std::string>(size));
    }
}

void addAttribute(ProtoWriter attribute, const std::string& name, const OnnxGraph::Attributes::mapped_type& value) {
    // ONNX's codes for the variant's alternatives.
    constexpr std::array types{2, 1, 3, 7};
    attribute.add_string(field::AttributeName, name);
    attribute.add_int32(field::AttributeType, types.at(value.index()));
    if (const auto* integer = std::get_if<std::int64_t>(&value))
        attribute.add_int64(field::Integer, *integer);
    else if (const auto* number = std::get_if<float>(&value))
        attribute.add_float(field::Float, *number);
    else if (const auto* text = std::get_if<std::string>(&value))
        attribute.add_string(field::Text, *text);
    else
        for (const auto each : std::get<OnnxGraph::Integers>(value))
            attribute.add_int64(field::IntegerList, each);
}

void addLocation(ProtoWriter& constant, const fs::path& file, std::size_t offset, std::size_t bytes) {
    for (const auto& [key, value] : {std::pair{"location", file.filename().string()},
                                     {"offset", std::to_string(offset)},
                                     {"length", std::to_string(bytes)}}) {
        ProtoWriter entry(constant, field::ExternalData);
        entry.add_string(field::EntryKey, key);
        entry.add_string(field::EntryValue, value);
    }
    constant.add_int32(field::DataLocation, 1);
}

} // namespace

OnnxGraph::Value OnnxGraph::input(const std::string& name, const Dimensions& dimensions) {
    ProtoWriter graph(m_fields);
    addPort({graph, field::GraphInputs}, name, at::kLong, dimensions);
    return name;
}

void OnnxGraph::output(const std::string& name, const Value& value, const Dimensions& dimensions) {
    addNode("Identity", {value}, {name}, {});
    ProtoWriter graph(m_fields);
    addPort({graph, field::GraphOutputs}, name, at::kFloat, dimensions);
}

OnnxGraph::Value OnnxGraph::constant(const Tensor& tensor) {
    return m_constants
        .emplace_back(newName("constant"), tensor.is_floating_point() ? tensor.to(at::kCPU, at::kFloat) : tensor.cpu())
        .first;
}

OnnxGraph::Value OnnxGraph::number(double value) {
    return constant(at::scalar_tensor(value, at::kFloat));
}

OnnxGraph::Value OnnxGraph::integer(std::int64_t value) {
    return constant(at::scalar_tensor(value, at::kLong));
}

OnnxGraph::Value OnnxGraph::integers(const Integers& values) {
    return constant(indexTensor(values, at::kCPU));
}

void OnnxGraph::addNode(const std::string& type, const std::vector<Value>& inputs, const std::vector<Value>& outputs,
                        const Attributes& attributes) {
    ProtoWriter graph(m_fields);
    ProtoWriter node(graph, field::Nodes);
    for (const auto& input : inputs)
        node.add_string(field::Inputs, input);
    for (const auto& output : outputs)
        node.add_string(field::Outputs, output);
    node.add_string(field::Operator, type);
    for (const auto& [name, value] : attributes)
        addAttribute({node, field::NodeAttributes}, name, value);
}

OnnxGraph::Value OnnxGraph::node(const std::string& type, const std::vector<Value>& inputs,
                                 const Attributes& attributes) {
    auto name = newName(type);
    addNode(type, inputs, {name}, attributes);
    return name;
}

OnnxGraph::Value OnnxGraph::cast(const Value& value, at::ScalarType type) {
    return node("Cast", {value}, {{"to", std::int64_t{onnxTypeOf(type)}}});
}

OnnxGraph::Value OnnxGraph::slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end) {
    return node("Slice", {value, integers({begin}), integers({end}), integers({axis})});
}

std::vector<OnnxGraph::Value> OnnxGraph::split(const Value& value, const Integers& sizes) {
    std::vector<Value> parts, named;
    Integers filled;
    for (const auto size : sizes) {
        parts.push_back(size > 0 ? named.emplace_back(newName("Split")) : "");
        if (size > 0)
            filled.push_back(size);
    }
    addNode("Split", {value, integers(filled)}, named, {{"axis", std::int64_t{-1}}});
    return parts;
}

std::int64_t OnnxGraph::write(const fs::path& path, const Cancellation& cancellation) const {
    std::int64_t total = 0;
    for (const auto& [name, tensor] : m_constants)
        total += static_cast<std::int64_t>(tensor.nbytes());
    const fs::path dataPath = path.string() + ".data";
    std::optional<File> data;
    if (total > mostInlineBytes)
        data.emplace(dataPath, File::Mode::Create);

    auto fields = m_fields;
    ProtoWriter graph(fields);
    graph.add_string(field::GraphName, "pruned");
    std::size_t offset = 0;
    for (const auto& [name, tensor] : m_constants) {
        cancellation.check();
        const auto values = tensor.contiguous();
        const std::string_view bytes(static_cast<const char*>(values.const_data_ptr()), values.nbytes());
        ProtoWriter constant(graph, field::Initialisers);
        for (const auto size : values.sizes())
            constant.add_int64(field::Shape, size);
        constant.add_int32(field::DataType, onnxTypeOf(values.scalar_type()));
        constant.add_string(field::ConstantName, name);
        if (!data || bytes.size() < smallestExternalBytes) {
            constant.add_bytes(field::Bytes, bytes.data(), bytes.size());
            continue;
        }
        data->write(bytes);
        addLocation(constant, dataPath, std::exchange(offset, offset + bytes.size()), bytes.size());
    }
    if (data)
        data->sync();

    std::string file;
    ProtoWriter model(file);
    model.add_int64(field::IrVersion, irVersion);
    model.add_string(field::ProducerName, "Headscope");
    ProtoWriter(model, field::OperatorSets).add_int64(field::OperatorSetVersion, operatorSet);
    model.add_message(field::ModelGraph, fields);
    writeFileAtomically(path, file);
    return static_cast<std::int64_t>(file.size() + offset);
}

} // namespace headscope
