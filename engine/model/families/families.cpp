#include "engine/model/families/families.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

struct Family {
    const char* modelType;
    /// The Transformers class whose computation the description covers, then its former names.
    std::vector<std::string> classes;
    Architecture (*describe)(const Config&);
};

const std::vector<Family>& families() {
    static const std::vector<Family> all{
        {"bert", {"BertForSequenceClassification"}, describeBert},
        {"distilbert", {"DistilBertForSequenceClassification"}, describeDistilBert},
        {"t5", {"T5ForConditionalGeneration", "T5WithLMHeadModel"}, describeT5},
        {"marian", {"MarianMTModel"}, describeMarian},
    };
    return all;
}

const Family& familyOf(const Config& config) {
    const auto family = std::ranges::find(families(), config["model_type"].text(""), &Family::modelType);
    if (family == families().end()) {
        std::vector<std::string> supported;
        for (const auto& known : families())
            supported.emplace_back(known.modelType);
        config["model_type"].reject("is not supported. Open a model of one of these types: " + join(supported, ", "));
    }
    for (const auto& name : config["architectures"].items())
        if (std::ranges::count(family->classes, name.text()) == 0)
            config["architectures"].reject("is not supported. Open a " + family->classes.front() + " checkpoint");
    return *family;
}

} // namespace

Architecture describeCheckpoint(const fs::path& folder) {
    const auto config = Config::read(folder / "config.json");
    const auto& family = familyOf(config);
    if (config["quantization_config"])
        config["quantization_config"].reject("is not supported. Open the model before quantisation");
    if (!config["pruned_heads"].keys().empty())
        config["pruned_heads"].reject("is not supported. Open the model before pruning");
    auto architecture = family.describe(config);
    architecture.family = family.modelType;
    return architecture;
}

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

int headSizeOf(int width, const Config& headCount, int fallback) {
    if (width % headCount.size(fallback) != 0)
        headCount.reject(concat("should divide the model's width, ", width));
    return width / headCount.size(fallback);
}

std::vector<std::string> readLabels(const Config& config) {
    const auto names = config["id2label"];
    const auto count = names ? static_cast<int>(names.keys().size()) : config["num_labels"].size(2);
    if (count < 2)
        (names ? names : config["num_labels"]).reject("makes this a regression model. Open a classifier");
    if (config["problem_type"].text("single_label_classification") != "single_label_classification")
        config["problem_type"].reject("is not supported. Open a classifier that picks one label");
    std::vector<std::string> labels;
    labels.reserve(count);
    for (int index = 0; index < count; ++index) {
        const auto name = names[std::to_string(index)];
        labels.push_back(name && !name.isText() ? name.spelling() : name.text(concat("LABEL_", index)));
    }
    return labels;
}

} // namespace headscope
