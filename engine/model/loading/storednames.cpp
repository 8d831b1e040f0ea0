#include "engine/model/loading/storednames.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

using StoredTensors = std::map<std::string, StoredTensor>;

bool hasEmbedding(const StoredTensors& tensors, const Architecture& architecture) {
    return std::ranges::any_of(architecture.inputStack().tokenEmbedding, [&](const std::string& module) {
        const auto wanted = architecture.canonicalName(module + ".weight");
        return std::ranges::any_of(
            tensors, [&](const auto& tensor) { return architecture.canonicalName(tensor.first) == wanted; });
    });
}

/// Nothing unless all names begin with one module's.
StoredTensors withoutFirstModule(const StoredTensors& tensors) {
    const auto& first = tensors.begin()->first;
    const auto module = first.substr(0, first.find('.') + 1);
    StoredTensors inner;
    if (!module.empty() && tensors.rbegin()->first.starts_with(module))
        for (const auto& [name, tensor] : tensors)
            inner[name.substr(module.size())] = tensor;
    return inner;
}

} // namespace

StoredTensors unwrappedTensors(const fs::path& folder, const Architecture& architecture) {
    constexpr int mostWrappers = 4;
    const TensorStore store(folder);
    StoredTensors tensors;
    for (const auto& [wrapped, tensor] : store.tensors()) {
        auto name = wrapped;
        for (const char* wrapper : {"_orig_mod.", "_fsdp_wrapped_module.", "_checkpoint_wrapped_module."})
            name = replaceAll(name, wrapper, "");
        if (!tensors.emplace(name, tensor).second)
            throw InputError(tensor.file.string(), " has the tensor ", name, " under two names. Save the model again.");
    }
    auto inner = tensors;
    for (int depth = 0; depth <= mostWrappers && !inner.empty(); ++depth, inner = withoutFirstModule(inner))
        if (hasEmbedding(inner, architecture))
            return inner;
    return tensors;
}

} // namespace headscope
