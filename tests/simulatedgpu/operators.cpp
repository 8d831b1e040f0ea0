#include "tests/simulatedgpu/device.h"

#include <ATen/EmptyTensor.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <torch/library.h>

#include <set>

namespace headscope::simulated {
namespace {

using at::Tensor;

/// The size of their result depends on their input's values, or they answer with a plain value.
const std::set<std::string> waitingOperators{"aten::bincount", "aten::equal", "aten::masked_select", "aten::nonzero",
                                             "aten::_unique2"};

/// The simulation's own copies are not the program's.
thread_local int simulationDepth = 0;

void countWait() {
    counts().waits += counts().attentions > 0 && simulationDepth == 0 ? 1 : 0;
}

Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> type, std::optional<at::Layout>,
             std::optional<at::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
    return at::detail::empty_generic(size, allocator(), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                     c10::dtype_or_default(type), format);
}

Tensor emptyStrided(at::IntArrayRef size, at::IntArrayRef strides, std::optional<at::ScalarType> type,
                    std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>) {
    return at::detail::empty_strided_generic(
        size, strides, allocator(), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), c10::dtype_or_default(type));
}

/// It is only asked of results that are yet to be written.
const Tensor& resizeResult(const Tensor& tensor, at::IntArrayRef size, std::optional<at::MemoryFormat>) {
    if (tensor.sizes() != size) {
        auto* resized = tensor.unsafeGetTensorImpl();
        resized->set_storage_keep_dtype(tensor.new_empty(size).storage());
        resized->set_storage_offset(0);
        resized->set_sizes_contiguous(size);
    }
    return tensor; // NOLINT(bugprone-return-const-ref-from-parameter): ATen fixes the signature.
}

Tensor copyTo(const Tensor& from, const Tensor& to, bool isNonBlocking) {
    if (to.is_cpu() || (from.is_cpu() && !isNonBlocking))
        countWait();
    if (counts().attentions > 0 && from.scalar_type() != to.scalar_type() && from.is_floating_point() &&
        to.is_floating_point())
        ++counts().conversions;
    if (to.numel() > 0)
        onHost(to).copy_(onHost(from));
    return to;
}

Tensor resizeAndCopy(const Tensor& from, const Tensor& to) {
    return copyTo(from, resizeResult(to, from.sizes(), {}), false);
}

at::Scalar readValue(const Tensor& tensor) {
    countWait();
    return onHost(tensor).item();
}

/// CUDA takes no tensor of the CPU's but a single number.
void requireOnDevice(const c10::IValue& argument, const std::string& name) {
    if (argument.isList())
        for (const auto& element : argument.toListRef())
            requireOnDevice(element, name);
    if (argument.isTensor() && argument.toTensor().defined())
        TORCH_CHECK(!argument.toTensor().is_cpu() || argument.toTensor().dim() == 0, name, " mixes two devices.");
}

/// The CPU takes a norm's weights in fp32 beside inputs in half precision, and CUDA does not.
void requireOneType(c10::ArrayRef<c10::IValue> arguments, const std::string& name) {
    std::set<at::ScalarType> types;
    for (const auto& argument : arguments)
        if (argument.isTensor() && argument.toTensor().defined())
            types.insert(argument.toTensor().scalar_type());
    TORCH_CHECK(types.size() == 1, name, " mixes types.");
}

void computeOnCpu(const c10::OperatorHandle& operation, torch::jit::Stack* stack) {
    const auto& name = operation.schema().name();
    const auto arguments = torch::jit::last(stack, operation.schema().arguments().size());
    for (const auto& argument : arguments)
        requireOnDevice(argument, name);
    if (name == "aten::native_layer_norm")
        requireOneType(arguments, name);
    static const bool isBroken = std::getenv("SIMULATED_GPU_BROKEN") != nullptr;
    TORCH_CHECK(!isBroken, "CUDA error: no kernel image is available for execution on the device");
    if (waitingOperators.contains(name))
        countWait();
    ++simulationDepth;
    const std::unique_ptr<int, void (*)(int*)> leave(&simulationDepth, [](int* depth) { --*depth; });
    at::native::cpu_fallback(operation, stack, /*error_on_views=*/true);
    if (!stack->empty() && stack->back().isTensor())
        applyFault(name, stack->back().toTensor());
}

} // namespace

Tensor onHost(const Tensor& tensor) {
    return tensor.is_cpu() ? tensor
                           : at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

void applyFault(const std::string& name, const Tensor& result) {
    if (static const char* faulty = std::getenv("SIMULATED_GPU_FAULT"); faulty && name == faulty)
        onHost(result).mul_(1.1);
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", emptyStrided);
    library.impl("resize_", resizeResult);
    library.impl("_copy_from", copyTo);
    library.impl("_copy_from_and_resize", resizeAndCopy);
    library.impl("_local_scalar_dense", readValue);
    library.impl("as_strided", at::native::as_strided_tensorimpl);
    library.impl("view", at::native::view);
    library.impl("_reshape_alias", at::native::_reshape_alias);
    library.impl("unfold", at::native::unfold);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
    library.fallback(torch::CppFunction::makeFromBoxedFunction<&computeOnCpu>());
}

} // namespace headscope::simulated
