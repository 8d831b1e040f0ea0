#pragma once

#include "engine/export/exportrequest.h"

/// What the card, the command line and the window all say of an export.
namespace headscope {

inline constexpr std::array exportFormats{ExportFormat::Compatible, ExportFormat::Compact, ExportFormat::Stock,
                                          ExportFormat::Onnx, ExportFormat::Gguf};

/// "compatible", "compact", "stock", "onnx" or "gguf".
std::string_view exportFormatName(ExportFormat format);
/// A sentence on what loads it.
std::string_view whatLoads(ExportFormat format);
/// As in "267.8 MB" or "84 kB".
std::string spellBytes(std::int64_t bytes);

} // namespace headscope
