#include "engine/model/families/families.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/hub/embedderfiles.h"
#include "engine/model/families/staleconfig.h"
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
    /// The first is assumed where a config names neither a class nor labels. A classifier with one output is a
    /// regression.
    std::vector<Task> tasks;
    /// Transformers 4 could cut heads out of it.
    bool wasPrunable = false;
};

const std::vector<Family>& families() {
    const std::vector encoder{maskedLanguageModelling(), classification(), tagging(), embedding()};
    const std::vector decoder{causalLanguageModelling(), classification(), embedding()};
    static const std::vector<Family> all{
        {"bert", "Bert", describeBert, encoder, true},
        {"distilbert", "DistilBert", describeDistilBert, encoder, true},
        {"roberta", "Roberta", describeRoberta, encoder, true},
        {"xlm-roberta", "XLMRoberta", describeRoberta, encoder, true},
        {"modernbert", "ModernBert", describeModernBert, encoder},
        {"mpnet", "MPNet", describeMpnet, encoder},
        {"electra", "Electra", describeElectra, encoder},
        {"deberta-v2", "DebertaV2", describeDeberta, {embedding(), classification(), tagging()}},
        {"t5", "T5", describeT5, {translation()}},
        {"marian", "Marian", describeMarian, {translation()}},
        {"bart", "Bart", describeBart, {translation(), classification()}},
        {"m2m_100", "M2M100", describeM2m100, {translation()}},
        {"gpt2", "GPT2", describeGpt2, decoder, true},
        {"llama", "Llama", describeLlama, decoder},
        {"qwen2", "Qwen2", describeQwen2, decoder},
        {"qwen3", "Qwen3", describeQwen3, decoder},
        {"gpt_neox", "GPTNeoX", describeGptNeox, decoder},
        {"mistral", "Mistral", describeMistral, decoder},
        {"phi3", "Phi3", describePhi3, decoder},
        {"olmo2", "Olmo2", describeOlmo2, decoder},
        {"gemma2", "Gemma2", describeGemma2, decoder},
        {"gemma3_text", "Gemma3", describeGemma3, decoder},
        {"gemma3", "Gemma3", describeGemma3WithVision, {causalLanguageModelling()}},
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

bool offers(const Family& family, Task task) {
    return std::ranges::count(family.tasks, task) > 0;
}

std::string classNameOf(const Family& family, Task task) {
    static const std::map<std::string, std::string> irregular{
        {"GPT2ForCausalLM", "GPT2LMHeadModel"},
        {"MarianForConditionalGeneration", "MarianMTModel"},
        {"Gemma3Model", "Gemma3TextModel"},
        {"Gemma3ForSequenceClassification", "Gemma3TextForSequenceClassification"}};
    if (family.describe == describeGemma3WithVision)
        return "Gemma3ForConditionalGeneration";
    const auto name = family.classStem + task->classEndings.front();
    return irregular.contains(name) ? irregular.at(name) : name;
}

/// Of a class's name, or an adapter's task_type.
Task taskNamed(const Config& name, const Family& family) {
    using Endings = std::vector<std::string>;
    const auto isNamed = [text = name.text()](const Endings& endings) {
        return std::ranges::any_of(endings, [&](const auto& ending) { return text.ends_with(ending); });
    };
    std::vector<std::pair<Endings, std::string_view>> kinds{
        {{"ForQuestionAnswering", "QUESTION_ANS"}, "a question answering model"},
        {{"ForMultipleChoice", "DoubleHeadsModel"}, "a multiple-choice model"},
        {{"ElectraForPreTraining"}, "a discriminator that has not been fine-tuned"}};
    const bool isForeign = std::ranges::any_of(kinds, [&](const auto& kind) { return isNamed(kind.first); });
    std::vector<std::string> supported;
    for (const auto* task : family.tasks) {
        const bool hasOtherHead = isForeign || (task->embeds && isNamed({"HeadModel"}));
        if (!hasOtherHead && (isNamed(task->classEndings) || name.text() == classNameOf(family, task)))
            return task;
        supported.push_back(concat(task->classifies ? "sequence " : "", task->name));
    }
    for (const auto* task : allTasks())
        kinds.emplace_back(task->classEndings, task->modelName);
    kinds.push_back({{""}, "an unknown kind of model"});
    const auto kind = std::ranges::find_if(kinds, [&](const auto& candidate) { return isNamed(candidate.first); });
    name.reject(concat("is ", kind->second, ", which is not supported. Open a ", family.modelType, " checkpoint for ",
                       join(supported, " or ")));
}

Task taskOf(const Config& config, const Family& family) {
    const auto classes = config["architectures"].items();
    if (classes.empty())
        return (config["id2label"] || config["num_labels"]) && offers(family, classification()) ? classification()
                                                                                                : family.tasks.front();
    const auto task = taskNamed(classes.front(), family);
    if (!task->embeds || !offers(family, causalLanguageModelling()))
        return task;
    // A decoder that was saved without its output layer lacks nothing if that is the embedding.
    if (!family.describe(config, causalLanguageModelling()).output.isSaidToBeTied)
        classes.front().reject("is a decoder without its output layer, and without the modules.json of an embedder. "
                               "Save it with its task's head, or with sentence-transformers");
    return causalLanguageModelling();
}

std::vector<std::string> readLabels(const Config& config) {
    const auto names = config["id2label"];
    const int usual = config["model_type"].text("") == "bart" ? 3 : 2;
    const auto count = names ? static_cast<int>(names.keys().size()) : config["num_labels"].size(usual);
    if (count == 0)
        names.reject("names no label");
    const auto problem = config["problem_type"].text("single_label_classification");
    if (count > 1 && problem != "single_label_classification")
        config["problem_type"].reject(
            concat("makes this a ", problem == "regression" ? "regression with several outputs" : "multi-label model",
                   ", which is not supported. Open a model that picks one label or gives one score"));
    if (count > mostLabels)
        config["num_labels"].reject(concat("should be at most ", mostLabels));
    std::vector<std::string> labels(count);
    for (int index = 0; index < count; ++index) {
        const auto name = names[std::to_string(index)];
        labels[index] = name && !name.isText() ? name.spelling() : name.text(concat("LABEL_", index));
    }
    return labels;
}

/// A CrossEncoder has named its activation in three places over time, and takes a sigmoid if it names none.
bool namesSigmoid(const Config& config, const Config& settings) {
    for (const auto& named : {settings["activation_fn"], config["sentence_transformers"]["activation_fn"],
                              config["sbert_ce_default_activation_function"]})
        if (named)
            return named.text().ends_with("Sigmoid");
    return settings["model_type"].text("") == "CrossEncoder" || config["sentence_transformers"];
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

void readWhatWasCut(const fs::path& folder, Architecture& architecture, const Family& family) {
    const auto byLayer = architecture.config["pruned_heads"];
    architecture.removedHeads = readPrunedHeads(byLayer, architecture, family);
    std::error_code unreadable;
    if (!fs::exists(folder / manifestFileName, unreadable) && !unreadable)
        return;
    if (!architecture.removedHeads.empty())
        byLayer.reject(concat("stands beside ", manifestFileName,
                              ", and only one can say which heads the weights hold. Remove the other"));
    applyManifest(folder / manifestFileName, architecture);
}

} // namespace

Architecture describeCheckpoint(const Checkpoint& checkpoint) {
    auto config = Config::read(checkpoint.folder / "config.json");
    refuseUnsupportedKinds(config);
    const auto& family = familyOf(config);
    const bool isAdapted = !checkpoint.adapter.empty();
    const auto adapterTask = isAdapted ? taskOfAdapter(checkpoint.adapter) : Config();
    const auto describe = [&](Task task) {
        auto architecture = family.describe(config, task);
        if (task->embeds)
            architecture.output = {.projection = {""}, .poolings = {Pooling::Mean}};
        architecture.config = config;
        architecture.family = family.modelType;
        architecture.task = task;
        architecture.className = classNameOf(family, task);
        return architecture;
    };
    const bool isEmbedder = offers(family, embedding()) && hasPoolingModule(checkpoint);
    auto task = isEmbedder ? embedding() : adapterTask ? taskNamed(adapterTask, family) : taskOf(config, family);
    std::vector<std::string> notes;
    std::optional<Config> corrected;
    if (isAdapted) {
        config = adaptedConfig(config, checkpoint.adapter, describe(task));
    } else if (!isEmbedder) {
        std::vector<Architecture> candidates;
        for (const auto* candidate : family.tasks)
            if (candidate->hasOwnLabels() && !task->hasOwnLabels() && !task->decodes)
                candidates.push_back(describe(candidate));
        corrected = configForWeights(checkpoint.folder, describe(task), candidates, notes);
        config = corrected.value_or(config);
        task = taskOf(config, family);
    }
    const auto labels = task->hasOwnLabels() ? readLabels(config) : std::vector<std::string>();

    auto architecture = describe(task->classifies && labels.size() == 1 ? regression() : task);
    architecture.labels = labels;
    architecture.isConfigCorrected = corrected.has_value();
    architecture.notes.insert(architecture.notes.end(), notes.begin(), notes.end());
    architecture.output.endsInSigmoid = architecture.task->scores && namesSigmoid(config, modulesSettings(checkpoint));
    if (task->embeds)
        addEmbedderSettings(architecture, checkpoint);
    readWhatWasCut(checkpoint.folder, architecture, family);
    if (!architecture.removedHeads.empty())
        architecture.requireSeparableHeads();
    return architecture;
}

} // namespace headscope
