#include "engine/text/tokenizerparts.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <array>

namespace headscope {
namespace {

struct KnownClass {
    std::string_view name;
    TokenizerClass load;
    /// The models that get this class when the files name none.
    std::vector<std::string_view> modelTypes;
};

const std::vector<KnownClass>& knownClasses() {
    static const std::vector<KnownClass> classes{
        {"TokenizersBackend", loadGeneric, {"", "llama", "modernbert", "mistral", "olmo2", "phi3"}},
        {"PreTrainedTokenizer", loadGeneric},
        {"BertTokenizer", loadBert, {"bert", "distilbert", "electra"}},
        {"ElectraTokenizer", loadBert},
        {"DistilBertTokenizer", loadDistilBert},
        {"MPNetTokenizer", loadMpnet, {"mpnet"}},
        {"DebertaV2Tokenizer", loadDeberta, {"deberta-v2"}},
        {"GPTNeoXTokenizer", loadGptNeox, {"gpt_neox"}},
        {"GPT2Tokenizer", loadGpt2, {"gpt2"}},
        {"RobertaTokenizer", loadRoberta, {"roberta", "bart"}},
        {"BartTokenizer", loadRoberta},
        {"Qwen2Tokenizer", loadQwen2, {"qwen2", "qwen3"}},
        {"LlamaTokenizer", loadLlama},
        {"GemmaTokenizer", loadGemma, {"gemma", "gemma2", "gemma3", "gemma3_text"}},
        {"T5Tokenizer", loadT5, {"t5", "mt5"}},
        {"XLMRobertaTokenizer", loadXlmRoberta, {"xlm-roberta"}},
        {"NllbTokenizer", loadNllb},
        {"MarianTokenizer", loadMarian, {"marian"}},
        {"M2M100Tokenizer", loadM2m100, {"m2m_100"}},
    };
    return classes;
}

TokenizerClass classOfModel(const std::string& modelType, const fs::path& folder) {
    for (const auto& known : knownClasses())
        if (std::ranges::count(known.modelTypes, modelType) > 0)
            return known.load;
    throw InputError(folder.string(), ": the tokenizer of a '", excerpt(modelType), "' model is not supported.");
}

bool isByteLevel(const Config& definition) {
    return std::ranges::any_of(std::array{"pre_tokenizer", "decoder", "post_processor"}, [&](const char* key) {
        return definition[key].spelling().find("\"ByteLevel\"") != std::string::npos;
    });
}

TokenizerClass chooseClass(const TokenizerFiles& files, const TokenizerOptions& options) {
    const auto model = Config::readIfPresent(files.folder / "config.json");
    const auto modelType = options.modelType.empty() ? model["model_type"].text("") : options.modelType;
    const auto named = files.settings["tokenizer_class"] ? files.settings["tokenizer_class"] : model["tokenizer_class"];
    // So many of these two are published with the wrong class that Transformers disregards it.
    if (!named || modelType == "qwen2" || modelType == "modernbert")
        return classOfModel(modelType, files.folder);
    // For these it goes by tokenizer.json alone.
    if (files.definition && (modelType == "mistral" || modelType == "olmo2" || modelType == "phi3"))
        return loadGeneric;
    const auto name = replaceAll(named.text(), "TokenizerFast", "Tokenizer");
    if (name == "LlamaTokenizer" && isByteLevel(files.definition))
        return loadGeneric;
    const auto known = std::ranges::find(knownClasses(), name, &KnownClass::name);
    if (known == knownClasses().end())
        named.reject("is not supported. If the folder's tokenizer.json describes the tokenizer fully, name the class "
                     "TokenizersBackend instead");
    return known->load;
}

void applySettings(TokenizerParts& parts, const TokenizerFiles& files) {
    const auto& settings = files.settings;
    if (settings["split_special_tokens"].flag(false))
        settings["split_special_tokens"].reject("is not supported");
    if (settings["fix_mistral_regex"].flag(false))
        settings["fix_mistral_regex"].reject("is not supported");
    if (const auto inputs = settings["model_input_names"])
        parts.marksSegments =
            std::ranges::any_of(inputs.items(), [](const Config& name) { return name.text() == "token_type_ids"; });
    parts.cleansUpSpaces =
        settings["clean_up_tokenization_spaces"].flag(false) &&
        (!parts.target.pipeline->isBpe() ||
         settings["clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"].flag(false));
    // Of a saved truncation, only the side outlasts loading.
    const auto savedSide = asciiLower(files.definition["truncation"]["direction"].text("right"));
    parts.truncatesLeft = settings["truncation_side"].text(savedSide) == "left";
    // "No limit" is stored as 1e30.
    const double limit = settings["model_max_length"].number(settings["max_len"].number(1e9));
    parts.maxTokens = static_cast<int>(std::clamp(limit, 3.0, 1e9));
    if (parts.specials.byRole.contains("mask_token"))
        parts.maskToken = parts.idOf("mask_token");
}

} // namespace

TokenizerParts::TokenizerParts(Pipeline pipeline, SpecialTokens specials)
    : source{std::make_shared<const Pipeline>(std::move(pipeline))}, target(source), specials(std::move(specials)) {}

TokenizerParts loadTokenizerParts(const fs::path& folder, const TokenizerOptions& options) {
    const TokenizerFiles files(folder);
    auto parts = chooseClass(files, options)(files, options);
    applySettings(parts, files);
    // A post-processor gives bare ids, and only the vocabulary is checked against the model's embedding.
    for (const auto* slots : {&parts.source.frame.single, &parts.source.frame.pair})
        for (const auto& slot : *slots)
            if (slot.id >= parts.source.pipeline->vocabulary().size())
                throw InputError(folder.string(), ": the tokenizer adds the id ", slot.id,
                                 ", which its vocabulary lacks. Save it again with tokenizer.save_pretrained().");
    return parts;
}

} // namespace headscope
