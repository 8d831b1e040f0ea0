#pragma once

#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope {

/// Of the value of --cache, which is in megabytes. Throws InputError.
inline std::int64_t cacheBytesSpelt(const std::string& text) {
    const auto megabytes = parseInteger(text).value_or(-1);
    if (megabytes < 0)
        throw InputError("--cache takes a whole number of megabytes from 0, not '", excerpt(text), "'.");
    return std::int64_t{megabytes} * 1'000'000;
}

} // namespace headscope
