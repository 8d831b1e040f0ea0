#include "engine/export/gguf/gguftokenizer.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/task/chatformat.h"
#include "engine/text/tokenizerfiles.h"

namespace headscope {
namespace {

enum TokenType : std::int32_t { Normal = 1, Control = 3, UserDefined, Unused, Byte };

using Merge = std::pair<std::string, std::string>;

[[noreturn]] void refuseTokenizer(std::string_view reason) {
    throw InputError("llama.cpp would split text otherwise than this model's tokenizer, ", reason,
                     ". Export it as stock or compact.");
}

/// The steps of a stage of tokenizer.json, each as its type and what matters of its settings.
std::string stepsIn(const Config& stage) {
    const auto type = stage["type"].text("");
    if (type == "Sequence") {
        std::string steps;
        for (const auto& step : stage[stage["normalizers"] ? "normalizers" : "pretokenizers"].items())
            steps += stepsIn(step);
        return steps;
    }
    if (type == "ByteLevel")
        return concat(stage["add_prefix_space"].flag(true) ? "space " : "",
                      stage["use_regex"].flag(true) ? "words " : "", "bytes;");
    if (type == "Digits")
        return stage["individual_digits"].flag(false) ? "digits;" : "numbers;";
    if (type == "Metaspace")
        return stage["split"].flag(true) ? "spaces;" : "";
    if (type == "Split")
        return stage["pattern"]["Regex"].text("") + ';';
    return type.empty() ? "" : type + ';';
}

/// llama.cpp knows ways of splitting only by name.
std::string preTokenizerName(const Config& definition) {
    const auto pattern = [](const char* digits) {
        return concat(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|)", digits,
                      R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+;bytes;)");
    };
    const std::map<std::string, std::string> names{{"words bytes;", "gpt-2"},
                                                   {"digits;words bytes;", "smollm"},
                                                   {pattern(R"(\p{N}{1,3})"), "llama-bpe"},
                                                   {pattern(R"(\p{N})"), "qwen2"}};
    const auto found = names.find(stepsIn(definition["pre_tokenizer"]));
    const auto normaliser = stepsIn(definition["normalizer"]);
    if (found == names.end() || !(normaliser.empty() || normaliser == "NFC;") ||
        definition["model"]["ignore_merges"].flag(false) != (found->second == "llama-bpe"))
        refuseTokenizer("whose rules are none of GPT-2's, SmolLM's, Llama 3's or Qwen's");
    return found->second;
}

std::vector<Merge> mergesOf(const Config& model) {
    std::vector<Merge> merges;
    for (const auto& merge : model["merges"].items()) {
        if (merge.isText()) {
            const auto text = merge.text();
            merges.emplace_back(text.substr(0, text.find(' ')), text.substr(text.find(' ') + 1));
        } else if (const auto pair = merge.items(); pair.size() == 2) {
            merges.emplace_back(pair[0].text(), pair[1].text());
        }
    }
    return merges;
}

void addByteLevelRules(GgufFile& file, const Config& definition) {
    std::vector<std::string> merges;
    for (const auto& [left, right] : mergesOf(definition["model"]))
        merges.push_back(concat(left, ' ', right));
    file.set("tokenizer.ggml.model", std::string("gpt2"));
    file.set("tokenizer.ggml.pre", preTokenizerName(definition));
    file.set("tokenizer.ggml.merges", merges);
}

/// SentencePiece merges the pair whose piece scores highest, so a piece's score is its first merge's rank.
void addSentencePieceRules(GgufFile& file, const Config& definition, const Tokenizer& tokenizer, std::size_t pieces) {
    const auto normaliser = stepsIn(definition["normalizer"]);
    if (!stepsIn(definition["pre_tokenizer"]).empty() ||
        !(normaliser.empty() || normaliser == "Prepend;Replace;" || normaliser == "Replace;"))
        refuseTokenizer("whose rules are not Llama 2's");
    const auto merges = mergesOf(definition["model"]);
    std::vector<float> scores(pieces, -static_cast<float>(merges.size()));
    for (auto rank = merges.size(); rank-- > 0;)
        if (const auto id = tokenizer.vocabulary(Side::Source).find(merges[rank].first + merges[rank].second);
            id && std::cmp_less(*id, pieces))
            scores[*id] = -static_cast<float>(rank);
    file.set("tokenizer.ggml.model", std::string("llama"));
    file.set("tokenizer.ggml.scores", scores);
    file.set("tokenizer.ggml.add_space_prefix",
             tokenizer.pieces(tokenizer.encodeBare("a").ids, Side::Source).at(0).starts_with("▁"));
}

} // namespace

void addTokenizer(GgufFile& file, const InputEncoder& encoder) {
    const TokenizerFiles files(encoder.checkpoint().tokenizer);
    const auto model = files.definition["model"];
    if (model["type"].text("") != "BPE")
        refuseTokenizer("which has no tokenizer.json of byte pairs");
    const auto& tokenizer = encoder.tokenizer();
    const auto& vocabulary = tokenizer.vocabulary(Side::Source);
    const bool fallsBackToBytes = model["byte_fallback"].flag(false);
    std::vector<std::string> pieces;
    std::vector<std::int32_t> types;
    for (TokenId id = 0; id < encoder.architecture().decoder.vocabularySize; ++id) {
        const auto piece = vocabulary.piece(id);
        const bool isByte = fallsBackToBytes && piece.size() == 6 && piece.starts_with("<0x") && piece.ends_with('>');
        pieces.push_back(piece.empty() ? concat("[PAD", id, ']') : piece);
        types.push_back(piece.empty() ? Unused : isByte ? Byte : Normal);
    }
    const auto idOf = [&](const std::string& piece) {
        const auto id = vocabulary.find(piece);
        return id && *id < std::ssize(pieces) ? id : std::nullopt;
    };
    for (const auto& added : files.savedTokens(files.specialTokens({})))
        if (const auto id = idOf(added.content))
            types[*id] = added.isSpecial ? Control : UserDefined;
    const auto roles = tokenizer.specialTokens();
    for (const auto& [role, key] :
         {std::pair{"bos_token", "bos"}, {"eos_token", "eos"}, {"unk_token", "unknown"}, {"pad_token", "padding"}})
        if (const auto id = roles.contains(role) ? idOf(roles.at(role)) : std::nullopt)
            file.set(concat("tokenizer.ggml.", key, "_token_id"), static_cast<std::uint32_t>(*id));
    if (fallsBackToBytes)
        addSentencePieceRules(file, files.definition, tokenizer, pieces.size());
    else
        addByteLevelRules(file, files.definition);
    file.set("tokenizer.ggml.tokens", pieces);
    file.set("tokenizer.ggml.token_type", types);
    file.set("tokenizer.ggml.add_bos_token", encoder.tokenizerAddsStartToken());
    if (const auto chatTemplate = chatTemplateOf(encoder.checkpoint()); !chatTemplate.empty())
        file.set("tokenizer.chat_template", chatTemplate);
}

} // namespace headscope
