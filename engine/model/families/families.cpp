#include "engine/model/families/families.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/model/loading/adapter.h"
#include "engine/model/loading/compactformat.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr int mostLabels = 1'000'000;

struct Family {
    const char* modelType;
    /// What the names of its classes begin with.
    const char* classStem;
    Architecture (*describe)(const Config&, Task);
    /// The first is assumed where a config names neither a class nor labels.
    std::vector<Task> tasks;
    /// Transformers 4 could cut heads out of it.
    bool wasPrunable = false;
};

const std::vector<Family>& families() {
    const std::vector encoder{maskedLanguageModelling(), classification()};
    const std::vector decoder{causalLanguageModelling(), classification()};
    static const std::vector<Family> all{
        {"bert", "Bert", describeBert, encoder, true},
        {"distilbert", "DistilBert", describeDistilBert, encoder, true},
        {"roberta", "Roberta", describeRoberta, encoder, true},
        {"xlm-roberta", "XLMRoberta", describeRoberta, encoder, true},
        {"modernbert", "ModernBert", describeModernBert, encoder},
        {"t5", "T5", describeT5, {translation()}},
        {"marian", "Marian", describeMarian, {translation()}},
        {"bart", "Bart", describeBart, {translation(), classification()}},
        {"m2m_100", "M2M100", describeM2m100, {translation()}},
        {"gpt2", "GPT2", describeGpt2, decoder, true},
        {"llama", "Llama", describeLlama, decoder},
        {"qwen2", "Qwen2", describeQwen2, decoder},
        {"qwen3", "Qwen3", describeQwen3, decoder},
        {"gemma3_text", "Gemma3", describeGemma3, decoder},
    };
    return all;
}

void refuseUnsupportedKinds(const Config& config) {
    for (const char* key : {"quantization_config", "quantization"})
        if (config[key])
            config[key].reject("marks a quantised model, which is not supported. Open the model in fp32, fp16 or "
                               "bf16 from which it was made");
    for (const char* key : {"num_experts", "num_local_experts", "n_routed_experts"})
        if (config[key].integer(0) > 1)
            config[key].reject("marks a mixture-of-experts model, which is not supported. Open a dense model");
}

const Family& familyOf(const Config& config) {
    const auto family = std::ranges::find(families(), config["model_type"].text(""), &Family::modelType);
    if (family != families().end())
        return *family;
    std::vector<std::string> supported;
    for (const auto& known : families())
        supported.emplace_back(known.modelType);
    config["model_type"].reject("is not supported. Open a model of one of these types: " + join(supported, ", "));
}

/// Of a class's name, or an adapter's task_type.
Task taskNamed(const Config& name, const Family& family) {
    using Endings = std::vector<std::string>;
    std::vector<std::pair<Endings, std::string_view>> kinds;
    const auto isNamed = [text = name.text()](const Endings& endings) {
        return std::ranges::any_of(endings, [&](const auto& ending) { return text.ends_with(ending); });
    };
    std::vector<std::string> supported;
    for (const auto* task : family.tasks) {
        if (isNamed(task->classEndings))
            return task;
        supported.push_back(concat(task->classifies ? "sequence " : "", task->name));
    }
    for (const auto* task : allTasks())
        kinds.emplace_back(task->classEndings, task->modelName);
    kinds.insert(kinds.end(),
                 {{{"ForTokenClassification", "TOKEN_CLS"}, "a token classification model"},
                  {{"ForQuestionAnswering", "QUESTION_ANS"}, "a question answering model"},
                  {{"ForMultipleChoice", "DoubleHeadsModel"}, "a multiple-choice model"},
                  {{"Model", "FEATURE_EXTRACTION"}, "a model without a task's head, such as an embedding model"},
                  {{""}, "an unknown kind of model"}});
    const auto kind = std::ranges::find_if(kinds, [&](const auto& candidate) { return isNamed(candidate.first); });
    name.reject(concat("is ", kind->second, ", which is not supported. Open a ", family.modelType, " checkpoint for ",
                       join(supported, " or ")));
}

Task taskOf(const Config& config, const Family& family) {
    if (const auto classes = config["architectures"].items(); !classes.empty())
        return taskNamed(classes.front(), family);
    const bool hasLabels = config["id2label"] || config["num_labels"];
    return hasLabels ? family.tasks.back() : family.tasks.front();
}

std::string classNameOf(const Family& family, Task task) {
    static const std::map<std::string, std::string> irregular{
        {"GPT2ForCausalLM", "GPT2LMHeadModel"},
        {"MarianForConditionalGeneration", "MarianMTModel"},
        {"Gemma3ForSequenceClassification", "Gemma3TextForSequenceClassification"}};
    const auto name = family.classStem + task->classEndings.front();
    return irregular.contains(name) ? irregular.at(name) : name;
}

std::vector<std::string> readLabels(const Config& config) {
    const auto problem = config["problem_type"].text("single_label_classification");
    if (problem != "single_label_classification")
        config["problem_type"].reject(concat("makes this a ", problem == "regression" ? "regression" : "multi-label",
                                             " model, which is not supported. Open a classifier that picks one label"));
    const auto names = config["id2label"];
    const int usual = config["model_type"].text("") == "bart" ? 3 : 2;
    const auto count = names ? static_cast<int>(names.keys().size()) : config["num_labels"].size(usual);
    if (count < 2)
        (names ? names : config["num_labels"])
            .reject("has one output, so this is a regression or ranking model, which is not supported. Open a "
                    "classifier with two labels or more");
    if (count > mostLabels)
        config["num_labels"].reject(concat("should be at most ", mostLabels));
    std::vector<std::string> labels(count);
    for (int index = 0; index < count; ++index) {
        const auto name = names[std::to_string(index)];
        labels[index] = name && !name.isText() ? name.spelling() : name.text(concat("LABEL_", index));
    }
    return labels;
}

/// An adapter without a task_type has the class on which it was trained.
Config taskOfAdapter(const fs::path& folder) {
    const auto config = Adapter::readConfig(folder);
    return config["task_type"] ? config["task_type"] : config["auto_mapping"]["base_model_class"];
}

std::set<HeadId> readPrunedHeads(const Config& byLayer, const Architecture& architecture, const Family& family) {
    const auto layout = architecture.headLayout();
    std::set<HeadId> removed;
    for (const auto& key : byLayer.keys()) {
        for (const auto index : byLayer[key].integers()) {
            const HeadId head{{architecture.inputKind(), parseInteger(key).value_or(-1)}, static_cast<int>(index)};
            if (index != head.index || !layout.contains(head))
                byLayer[key].reject("names a head that the model does not have");
            removed.insert(head);
        }
    }
    if (!removed.empty() && !family.wasPrunable)
        byLayer.reject(concat("is not supported in a ", family.modelType, " model. Open the model before pruning"));
    return removed;
}

std::set<HeadId> readRemovedHeads(const fs::path& folder, const Architecture& architecture, const Family& family) {
    const auto byLayer = architecture.config["pruned_heads"];
    auto pruned = readPrunedHeads(byLayer, architecture, family);
    std::error_code unreadable;
    if (!fs::exists(folder / manifestFileName, unreadable) && !unreadable)
        return pruned;
    if (!pruned.empty())
        byLayer.reject(concat("stands beside ", manifestFileName,
                              ", and only one can say which heads the weights hold. Remove the other"));
    return readManifest(folder / manifestFileName, architecture.headLayout());
}

} // namespace

Architecture describeCheckpoint(const Checkpoint& checkpoint) {
    auto config = Config::read(checkpoint.folder / "config.json");
    refuseUnsupportedKinds(config);
    const auto& family = familyOf(config);
    const bool isAdapted = !checkpoint.adapter.empty();
    const auto adapterTask = isAdapted ? taskOfAdapter(checkpoint.adapter) : Config();
    const auto task = adapterTask ? taskNamed(adapterTask, family) : taskOf(config, family);
    const auto describe = [&] {
        auto architecture = family.describe(config, task);
        architecture.config = config;
        architecture.family = family.modelType;
        architecture.task = task;
        architecture.className = classNameOf(family, task);
        return architecture;
    };
    if (isAdapted)
        config = adaptedConfig(config, checkpoint.adapter, describe());

    auto architecture = describe();
    architecture.removedHeads = readRemovedHeads(checkpoint.folder, architecture, family);
    if (task->classifies)
        architecture.labels = readLabels(config);
    return architecture;
}

} // namespace headscope
