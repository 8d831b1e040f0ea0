#pragma once

namespace headscope {

struct DecodingOptions {
    int beam = 1;
    int maxNewTokens = 200;
    bool operator==(const DecodingOptions&) const = default;
};

} // namespace headscope
