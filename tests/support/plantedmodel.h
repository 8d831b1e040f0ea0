#pragma once

#include "tests/support/fixture.h"

#include <cstring>

namespace headscope::test {

/// The tiny T5, with a position bias that makes each layer's enc.*.0 look at the token before, enc.*.2 at the one
/// after, and dec.*.1 two tokens back.
inline fs::path plantedT5(const Scratch& scratch) {
    auto folder = scratch.copyModel("t5");
    auto bytes = readFile(folder / "model.safetensors");
    std::uint64_t headerSize = 0;
    std::memcpy(&headerSize, bytes.data(), sizeof headerSize);
    const auto header = Config::parse(bytes.substr(sizeof headerSize, headerSize), "the header");
    const auto plant = [&](const std::string& stack, std::size_t bucket, std::size_t head) {
        const auto table = header[stack + ".block.0.layer.0.SelfAttention.relative_attention_bias.weight"];
        const std::size_t start = table["data_offsets"].items().at(0).integer();
        const std::size_t heads = table["shape"].items().at(1).integer();
        const float bias = 1000;
        std::memcpy(&bytes.at(sizeof headerSize + headerSize + start + sizeof bias * (bucket * heads + head)), &bias,
                    sizeof bias);
    };
    plant("encoder", 1, 0);
    plant("encoder", 5, 2);
    plant("decoder", 2, 1);
    writeFileAtomically(folder / "model.safetensors", bytes);
    return folder;
}

} // namespace headscope::test
