#include "engine/export/exporttext.h"

#include "engine/core/errors.h"

#include <iomanip>

namespace headscope {

std::string_view exportFormatName(ExportFormat format) {
    constexpr std::array<std::string_view, exportFormats.size()> names{"compatible", "compact", "stock", "onnx",
                                                                       "gguf"};
    return names.at(static_cast<std::size_t>(format));
}

std::string_view whatLoads(ExportFormat format) {
    constexpr std::array<std::string_view, exportFormats.size()> sentences{
        "It loads in stock Transformers, and is no smaller or faster than the original.",
        "It loads in Headscope, and in Transformers 5 with trust_remote_code=True or the load_pruned.py in it.",
        "It loads in Headscope, and with a plain from_pretrained() in Transformers and what builds on that.",
        "Its model.onnx runs in ONNX Runtime 1.18 or later.", "Its model.gguf runs in llama.cpp."};
    return sentences.at(static_cast<std::size_t>(format));
}

std::string spellBytes(std::int64_t bytes) {
    const auto size = static_cast<double>(bytes);
    if (size < 1e6)
        return concat(std::fixed, std::setprecision(0), size / 1e3, " kB");
    if (size < 1e9)
        return concat(std::fixed, std::setprecision(1), size / 1e6, " MB");
    return concat(std::fixed, std::setprecision(2), size / 1e9, " GB");
}

} // namespace headscope
