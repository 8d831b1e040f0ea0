#pragma once

#include "engine/core/errors.h"
#include "engine/io/config.h"

namespace headscope {

/// Throws InputError if the file's "version" is above `newest`. `ofFormat` follows that number in the message.
inline void requireKnownVersion(const Config& stored, int newest, std::string_view ofFormat = {}) {
    if (const auto version = stored["version"]; version.size() > newest)
        version.reject(
            concat("is newer than this Headscope, which reads version ", newest, ofFormat, ". Update Headscope"));
}

} // namespace headscope
