#pragma once

#include <cstdint>
#include <optional>

namespace headscope {

struct DecodingOptions {
    int beam = 1;
    int maxNewTokens = 200;
    bool operator==(const DecodingOptions&) const = default;
};

/// How a next token is drawn. What is unset is as the checkpoint's generation settings say.
struct Sampling {
    std::optional<double> temperature;
    /// Zero keeps all tokens.
    int topK = -1;
    std::optional<double> topP;
    std::uint64_t seed = 0;
};

} // namespace headscope
