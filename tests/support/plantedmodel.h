#pragma once

#include "engine/core/strings.h"
#include "tests/support/fixture.h"

#include <QFloat16>
#include <cstring>
#include <nlohmann/json.hpp>
#include <random>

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

/// The tiny chat model, in which dec.0.1 and dec.0.2 look 49 tokens back: where the induction test expects them to.
inline fs::path plantedChatModel(const Scratch& scratch) {
    constexpr int offset = 49, headSize = 6, pairs = headSize / 2;
    constexpr float strength = 30;
    auto folder = scratch.path("chat");
    fs::copy(fixtureFolder() / "tasks/qwen2-chat", folder);
    auto bytes = readFile(folder / "model.safetensors");
    std::uint64_t headerSize = 0;
    std::memcpy(&headerSize, bytes.data(), sizeof headerSize);
    const auto header = Config::parse(bytes.substr(sizeof headerSize, headerSize), "the header");
    const auto set = [&](const std::string& name, int index, double value) {
        const std::size_t start = header["model.layers.0.self_attn." + name]["data_offsets"].items().at(0).integer();
        const qfloat16 half(static_cast<float>(value));
        std::memcpy(&bytes.at(sizeof headerSize + headerSize + start + sizeof half * index), &half, sizeof half);
    };
    const auto width = static_cast<int>(Config::read(folder / "config.json")["hidden_size"].integer());
    for (int index = 0; index < headSize * width; ++index) {
        set("k_proj.weight", index, 0);
        for (const int head : {0, 1, 2, 3})
            set("q_proj.weight", head * headSize * width + index, 0);
    }
    // Rotary positions turn a query onto the key that lies so far back.
    for (int pair = 0; pair < pairs; ++pair) {
        const double angle = offset * std::pow(10000.0, -1.0 * pair / pairs);
        set("k_proj.bias", pair, strength);
        set("k_proj.bias", pair + pairs, 0);
        for (const int head : {1, 2}) {
            set("q_proj.bias", head * headSize + pair, strength * std::cos(angle));
            set("q_proj.bias", head * headSize + pair + pairs, -strength * std::sin(angle));
        }
    }
    writeFileAtomically(folder / "model.safetensors", bytes);
    return folder;
}

/// A GPT-2 of so many layers, each with so many heads of one dimension, and random weights.
inline fs::path squareGpt2(const Scratch& scratch, int size) {
    auto folder = scratch.copyModel("gpt2");
    Scratch::patchJson(folder / "config.json", concat(R"({"n_layer": )", size, R"(, "n_head": )", size,
                                                      R"(, "n_embd": )", size, R"(, "n_inner": )", size, '}'));
    std::mt19937 random(1);
    std::normal_distribution<float> normal(0, 0.2F);
    std::string values;
    nlohmann::json header;
    const auto add = [&](const std::string& name, const std::vector<int>& shape) {
        const auto start = values.size();
        for (int left = shape.front() * (shape.size() > 1 ? shape.back() : 1); left > 0; --left) {
            const float value = normal(random);
            values.append(reinterpret_cast<const char*>(&value), sizeof value);
        }
        header["transformer." + name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {start, values.size()}}};
    };
    const auto addLayer = [&](const std::string& name, const std::vector<int>& shape) {
        add(name + ".weight", shape);
        add(name + ".bias", {shape.back()});
    };
    const auto config = Config::read(folder / "config.json");
    add("wte.weight", {static_cast<int>(config["vocab_size"].integer()), size});
    add("wpe.weight", {static_cast<int>(config["n_positions"].integer()), size});
    addLayer("ln_f", {size});
    for (int layer = 0; layer < size; ++layer) {
        for (const auto* part : {"ln_1", "ln_2"})
            addLayer(concat("h.", layer, '.', part), {size});
        for (const auto* part : {"attn.c_proj", "mlp.c_fc", "mlp.c_proj"})
            addLayer(concat("h.", layer, '.', part), {size, size});
        addLayer(concat("h.", layer, ".attn.c_attn"), {size, 3 * size});
    }
    auto text = header.dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = text.size();
    writeFileAtomically(folder / "model.safetensors",
                        std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + values);
    return folder;
}

} // namespace headscope::test
