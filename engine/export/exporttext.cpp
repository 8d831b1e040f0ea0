#include "engine/export/exporttext.h"

#include "engine/core/errors.h"

#include <iomanip>

namespace headscope {

std::string_view exportFormatName(ExportFormat format) {
    return format == ExportFormat::Compact ? "compact" : "compatible";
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
