#include "engine/model/families/options.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace headscope {
namespace {

constexpr int largestCount = 4096;
constexpr int largestHeadSize = 1 << 16;
constexpr double fullTurn = 2 * std::numbers::pi;

double positive(const Config& value, std::optional<double> fallback = {}) {
    if (!(value.number(fallback) > 0))
        value.reject("should be a positive number");
    return value.number(fallback);
}

/// Leaves each frequency a share of itself, and divides the rest by the factor.
void interpolate(Rotary& rotary, double factor, const std::function<double(int, double)>& keptShare) {
    int index = 0;
    for (float& frequency : rotary.frequencies) {
        const double kept = std::clamp(keptShare(index++, frequency), 0.0, 1.0);
        frequency = static_cast<float>(frequency * (kept + (1 - kept) / factor));
    }
}

template <typename Settings>
void scaleAsYarn(Rotary& rotary, const Settings& setting, double theta, double trainedLength, int maxTokens) {
    const double factor = positive(setting("factor"), maxTokens / trainedLength);
    const auto size = static_cast<double>(2 * rotary.frequencies.size());
    const auto indexThatTurns = [&](double turns) {
        return size * std::log(trainedLength / (turns * fullTurn)) / (2 * std::log(theta));
    };
    double fast = indexThatTurns(positive(setting("beta_fast"), 32));
    double slow = indexThatTurns(positive(setting("beta_slow"), 1));
    if (setting("truncate").flag(true)) {
        fast = std::floor(fast);
        slow = std::ceil(slow);
    }
    fast = std::max(fast, 0.0);
    slow = std::min(slow, size - 1);
    interpolate(rotary, factor,
                [&](int index, double) { return 1 - (index - fast) / (slow == fast ? 0.001 : slow - fast); });

    const auto gain = [factor](double weight) { return factor <= 1 ? 1 : 0.1 * weight * std::log(factor) + 1; };
    const double own = setting("mscale").number(0);
    const double overall = setting("mscale_all_dim").number(0);
    rotary.amplitude =
        setting("attention_factor").number(own != 0 && overall != 0 ? gain(own) / gain(overall) : gain(1));
}

template <typename Settings>
void scaleAsLongRope(Rotary& rotary, const Settings& setting, double trainedLength, int maxTokens) {
    rotary.longFrequencies = rotary.frequencies;
    rotary.shortLimit = static_cast<std::int64_t>(std::min<double>(trainedLength, maxTokens));
    for (const auto& [key, frequencies] :
         {std::pair{"short_factor", &rotary.frequencies}, {"long_factor", &rotary.longFrequencies}}) {
        const auto factors = setting(key).items();
        if (factors.size() != frequencies->size())
            setting(key).reject(concat("should list ", frequencies->size(), " numbers"));
        for (std::size_t index = 0; index < factors.size(); ++index)
            (*frequencies)[index] /= static_cast<float>(positive(factors[index]));
    }
    const double factor = positive(setting("factor"), maxTokens / trainedLength);
    rotary.amplitude =
        setting("attention_factor").number(factor <= 1 ? 1 : std::sqrt(1 + std::log(factor) / std::log(trainedLength)));
}

} // namespace

std::optional<Activation> activationNamed(const std::string& name) {
    static const std::map<std::string, Activation> known{
        {"relu", Activation::Relu},          {"gelu", Activation::Gelu},
        {"gelu_new", Activation::GeluTanh},  {"gelu_pytorch_tanh", Activation::GeluTanh},
        {"gelu_fast", Activation::GeluTanh}, {"silu", Activation::Silu},
        {"swish", Activation::Silu},         {"tanh", Activation::Tanh}};
    const auto found = known.find(name);
    return found == known.end() ? std::nullopt : std::optional(found->second);
}

Activation readActivation(const Config& value, const std::string& fallback) {
    const auto activation = activationNamed(value.text(fallback));
    if (!activation)
        value.reject("is not a supported activation (relu, gelu, gelu_new, silu, tanh)");
    return *activation;
}

int readCount(const Config& value, int fallback) {
    if (value.size(fallback) > largestCount)
        value.reject(concat("should be at most ", largestCount));
    return value.size(fallback);
}

int headSizeOf(int width, const Config& headCount, int fallback) {
    if (width % headCount.size(fallback) != 0)
        headCount.reject(concat("should divide the model's width, ", width));
    return width / headCount.size(fallback);
}

OutputDescription labelOutput(const std::string& hidden, Activation activation, const std::string& projection) {
    return {.hidden = hidden, .activation = activation, .projection = {projection}, .bias = {projection + ".bias"}};
}

bool addEncoderOutput(Architecture& architecture, Task task, OutputDescription classifier) {
    if (task->tags)
        architecture.output = labelOutput("", Activation::Tanh, "classifier");
    else if (task->classifies || task->scores)
        architecture.output = std::move(classifier);
    return !task->fillsMasks;
}

void tieOutput(Architecture& architecture, const Config& config, bool isTiedByDefault) {
    if (!config["tie_word_embeddings"].flag(isTiedByDefault))
        return;
    auto& embedding = (architecture.decoder.layers > 0 ? architecture.decoder : architecture.encoder).tokenEmbedding;
    auto& projection = architecture.output.projection;
    const auto ownName = projection.front();
    projection.insert(projection.end(), embedding.begin(), embedding.end());
    embedding.push_back(ownName);
    architecture.output.isSaidToBeTied = true;
}

void addDecoderOutput(Architecture& architecture, const Config& config, Task task, bool isTiedByDefault) {
    if (!config["is_causal"].flag(true))
        config["is_causal"].reject("is not supported; this family must be a causal model");
    if (task->pools()) {
        if (!task->embeds)
            architecture.output = {.projection = {"score"},
                                   .poolings = {Pooling::LastBeforePadding},
                                   .poolingToken = config["pad_token_id"].integer(-1)};
        architecture.ignoredTensors.emplace_back("lm_head.");
        return;
    }
    architecture.output.projection = {"lm_head"};
    tieOutput(architecture, config, isTiedByDefault);
}

std::set<int> readLocalLayers(const Config& config, int layers, const std::function<bool(int)>& isLocal) {
    const auto types = config["layer_types"].items();
    if (!types.empty() && std::ssize(types) != layers)
        config["layer_types"].reject(concat("should have one entry for each of the ", layers, " layers"));
    for (const auto& type : types)
        if (type.text() != "sliding_attention" && type.text() != "full_attention")
            type.reject("is not supported (full_attention, sliding_attention)");
    std::set<int> local;
    for (int layer = 0; layer < layers; ++layer)
        if (types.empty() ? isLocal(layer) : types[layer].text() == "sliding_attention")
            local.insert(layer);
    return local;
}

Rotary readRotary(const Config& config, const RotarySettings& settings, int headSize, int maxTokens) {
    const auto setting = [&settings](const char* key) {
        return settings.scaling[key] || (settings.scaling && !settings.parameters[key]) ? settings.scaling[key]
                                                                                        : settings.parameters[key];
    };
    for (const auto& share : {setting("partial_rotary_factor"), config["partial_rotary_factor"]})
        if (share.number(1) != 1 && !settings.turnedShare)
            share.reject("is not supported; whole heads must be rotated");
    const double share = positive(setting("partial_rotary_factor"),
                                  config["partial_rotary_factor"].number(settings.turnedShare.value_or(1)));
    if (share > 1)
        setting("partial_rotary_factor").reject("should be at most 1");
    headSize = static_cast<int>(headSize * share);
    for (const char* layerType : {"full_attention", "sliding_attention"})
        if (setting(layerType))
            setting(layerType).reject("is not supported; this family rotates alike in all layers");
    if (headSize % 2 != 0 || headSize == 0 || headSize > largestHeadSize)
        config["head_dim"].reject(concat("gives heads of ", headSize, " features, which cannot be rotated"));

    const double theta = positive(setting("rope_theta"), settings.theta);
    Rotary rotary;
    // In single precision, as in Transformers: at far positions, the last bit of a frequency shows.
    for (int feature = 0; feature < headSize; feature += 2)
        rotary.frequencies.push_back(
            1 / std::pow(static_cast<float>(theta), static_cast<float>(feature) / static_cast<float>(headSize)));

    const auto type = setting("rope_type") ? setting("rope_type") : setting("type");
    const auto name = type.text("default");
    const double trainedLength = positive(config["original_max_position_embeddings"],
                                          positive(setting("original_max_position_embeddings"), maxTokens));
    if (name == "linear") {
        interpolate(rotary, positive(setting("factor")), [](int, double) { return 0; });
    } else if (name == "llama3") {
        const double low = positive(setting("low_freq_factor"));
        const double high = positive(setting("high_freq_factor"));
        interpolate(rotary, positive(setting("factor")),
                    [&](int, double frequency) { return (trainedLength * frequency / fullTurn - low) / (high - low); });
    } else if (name == "yarn" && !setting("short_factor")) {
        scaleAsYarn(rotary, setting, theta, trainedLength, maxTokens);
    } else if (name == "longrope" || name == "su" || name == "yarn") {
        scaleAsLongRope(rotary, setting, trainedLength, maxTokens);
    } else if (name != "default" && name != "dynamic") {
        // Dynamic scaling begins past max_position_embeddings, where inputs are cut.
        type.reject(
            "is not a supported scaling of rotary positions (default, linear, dynamic, llama3, yarn, longrope)");
    }
    return rotary;
}

} // namespace headscope
