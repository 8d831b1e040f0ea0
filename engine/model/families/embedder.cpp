#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/hub/embedderfiles.h"
#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <algorithm>
#include <array>

namespace headscope {
namespace {

struct PoolingName {
    const char* mode;
    const char* flag;
    Pooling pooling;
};

/// In the order in which the flags' states are put side by side.
constexpr std::array poolingNames{
    PoolingName{"cls", "pooling_mode_cls_token", Pooling::First},
    PoolingName{"max", "pooling_mode_max_tokens", Pooling::Largest},
    PoolingName{"mean", "pooling_mode_mean_tokens", Pooling::Mean},
    PoolingName{"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens", Pooling::SumOverRoot},
    PoolingName{"weightedmean", "pooling_mode_weightedmean_tokens", Pooling::MeanByPosition},
    PoolingName{"lasttoken", "pooling_mode_lasttoken", Pooling::LastBeforePadding}};

std::vector<Pooling> readPoolings(const Config& config) {
    std::vector<Pooling> poolings;
    const auto modes = config["pooling_mode"];
    for (const auto& mode : modes.isText() ? std::vector{modes} : modes.items()) {
        const auto named = std::ranges::find(poolingNames, mode.text(), &PoolingName::mode);
        if (named == poolingNames.end() || poolings.size() == poolingNames.size())
            mode.reject("is not a supported pooling (cls, max, mean, mean_sqrt_len_tokens, weightedmean, lasttoken)");
        poolings.push_back(named->pooling);
    }
    for (const auto& name : poolingNames)
        if (!modes && config[name.flag].flag(false))
            poolings.push_back(name.pooling);
    return poolings.empty() ? std::vector{Pooling::Mean} : poolings;
}

DenseModule readDenseModule(const fs::path& folder) {
    const auto config = Config::read(folder / "config.json");
    for (const char* key : {"module_input_name", "module_output_name"})
        if (config[key].text("sentence_embedding") != "sentence_embedding")
            config[key].reject("is not supported; a Dense module must work on the sentence's embedding");
    if (config["use_residual"].flag(false))
        config["use_residual"].reject("is not supported");
    const auto name = asciiLower(split(config["activation_function"].text("Tanh"), '.').back());
    const auto activation = activationNamed(name);
    if (!activation && name != "identity")
        config["activation_function"].reject("is not a supported activation (Identity, Tanh, ReLU, GELU, SiLU)");
    return {folder, config["out_features"].size(), config["bias"].flag(true), activation};
}

void addModules(Architecture& architecture, const fs::path& folder) {
    auto& output = architecture.output;
    std::string last;
    bool isActivated = false;
    for (const auto& module : embedderModules(folder)) {
        if (module.kind == "Pooling" && last == "Transformer") {
            const auto config = Config::read(folder / module.path / "config.json");
            output.poolings = readPoolings(config);
            architecture.poolsPrefix = config["include_prompt"].flag(true);
        } else if (module.kind == "Dense" && (last == "Pooling" || last == "Dense")) {
            const auto activation = output.denseModules.emplace_back(readDenseModule(folder / module.path)).activation;
            if (activation && std::exchange(isActivated, true))
                throw InputError(folder.string(),
                                 " has two Dense modules with an activation, and only one is supported.");
            output.activation = activation.value_or(output.activation);
        } else if (module.kind != (last.empty() ? "Transformer" : "Normalize") || last == "Transformer") {
            // A last Normalize changes no cosine.
            throw InputError((folder / modulesFileName).string(), ": the module ", excerpt(module.kind),
                             " is not supported there. An embedder must have a Transformer, a Pooling, any Dense and "
                             "at most a Normalize, in that order.");
        }
        last = module.kind;
    }
}

} // namespace

void addEmbedderSettings(Architecture& architecture, const Checkpoint& checkpoint) {
    const auto folder = modulesFolder(checkpoint);
    if (folder.empty()) {
        architecture.notes.emplace_back("This model has no task's head and no modules.json, so it is opened as an "
                                        "embedder that takes the mean of its tokens, as in sentence-transformers.");
        return;
    }
    const auto settings = modulesSettings(checkpoint);
    if (settings["model_type"].text("SentenceTransformer") != "SentenceTransformer")
        settings["model_type"].reject(
            "is not supported with these modules; use an embedder, or a reranker that is a sequence classifier");
    addModules(architecture, folder);
    const auto reading = Config::readIfPresent(folder / "sentence_bert_config.json");
    if (reading["max_seq_length"])
        architecture.usualTokens = reading["max_seq_length"].size();
    architecture.lowersCase = reading["do_lower_case"].flag(false);

    if (const auto measure = settings["similarity_fn_name"].text("cosine"); measure != "cosine")
        architecture.notes.push_back(
            concat("This embedder names the similarity '", excerpt(measure), "', but figures rest on the cosine."));
    for (const auto& name : settings["prompts"].keys())
        if (auto prompt = settings["prompts"][name].text(""); !prompt.empty())
            architecture.taskPrefixes.push_back(std::move(prompt));
    architecture.queryPrefix = settings["prompts"]["query"].text("");
    for (const char* name : {"document", "passage", "corpus"})
        if (architecture.passagePrefix.empty())
            architecture.passagePrefix = settings["prompts"][name].text("");
    if (settings["default_prompt_name"])
        architecture.usualPrefix = settings["prompts"][settings["default_prompt_name"].text()].text("");
}

} // namespace headscope
