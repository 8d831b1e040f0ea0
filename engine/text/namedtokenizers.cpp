#include "engine/core/errors.h"
#include "engine/text/charactermap.h"
#include "engine/text/savedpieces.h"
#include "engine/text/tokenizerparts.h"

#include <algorithm>

namespace headscope {
namespace {

const char* const endOfText = "<|endoftext|>";

Roles fairseqRoles() {
    return {{"bos_token", "<s>"},   {"eos_token", "</s>"},  {"sep_token", "</s>"},   {"cls_token", "<s>"},
            {"unk_token", "<unk>"}, {"pad_token", "<pad>"}, {"mask_token", "<mask>"}};
}

/// The parts are JSON, laid out as in tokenizer.json.
template <typename... Parts>
Stages describe(const Parts&... parts) {
    return Stages::read(Config::parse(concat(std::boolalpha, parts...), "A tokenizer class"));
}

TokenizerParts assemble(const TokenizerFiles& files, Stages stages, Splitter splitter, const SpecialTokens& specials) {
    const auto added = numberAddedTokens(files, specials, splitter);
    return {{std::move(stages), std::move(splitter), added}, specials};
}

/// For the classes with no frame of their own. The settings count only where there is no tokenizer.json.
TokenizerParts withSavedFrame(TokenizerParts parts, const TokenizerFiles& files) {
    const auto wanted = [&](const std::string& role) {
        const bool isWanted = files.settings["add_" + role].flag(false) && parts.specials.byRole.contains(role);
        return isWanted ? TokenIds{parts.idOf(role)} : TokenIds();
    };
    parts.setFrame(files.definition ? Frame::read(files.definition["post_processor"])
                                    : Frame::aroundEach(wanted("bos_token"), wanted("eos_token")));
    return parts;
}

Stages gpt2Stages(const TokenizerFiles& files) {
    return describe(R"({"decoder": {"type": "ByteLevel"}, "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": )",
                    files.settings["add_prefix_space"].flag(false), "}}");
}

/// The file that stands in for a missing tokenizer.json.
std::optional<SentencePieceFile> sentencePieceOf(const TokenizerFiles& files, const std::string& name) {
    return files.definition ? std::nullopt : std::optional(SentencePieceFile(files.insteadOfDefinition(name)));
}

/// Unless the settings list extra tokens, a SentencePiece file's own pieces of these kinds are added tokens.
void addReservedPieces(SpecialTokens& specials, const std::optional<SentencePieceFile>& file, bool withUserDefined) {
    if (!file || !specials.extras.empty())
        return;
    for (const auto& piece : file->pieces) {
        const bool isControl = piece.kind == SentencePieceFile::Kind::Control;
        if (isControl || (withUserDefined && piece.kind == SentencePieceFile::Kind::UserDefined))
            specials.extras.push_back({.content = piece.text, .isSpecial = isControl});
    }
}

/// Of a saved normaliser, these classes keep only the character map.
std::optional<CharacterMap> characterMapOf(const TokenizerFiles& files, const std::optional<SentencePieceFile>& file) {
    if (file && !file->characterMap.empty())
        return CharacterMap(file->characterMap, "the SentencePiece model");
    for (const auto& stage : stagesOf(files.definition["normalizer"], "normalizers"))
        if (stage["type"].text() == "Precompiled")
            return CharacterMap::fromStage(stage);
    return std::nullopt;
}

Stages unigramStages(const std::optional<CharacterMap>& characterMap, bool addsSpace) {
    const auto metaspace =
        concat(std::boolalpha, R"({"type": "Metaspace", "replacement": "▁", "add_prefix_space": )", addsSpace, '}');
    auto stages = describe(R"({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, )",
                           metaspace, R"(]}, "decoder": )", metaspace, '}');
    if (characterMap)
        stages.normalise = *characterMap;
    return stages;
}

Roles bertRoles() {
    return {{"unk_token", "[UNK]"},
            {"sep_token", "[SEP]"},
            {"pad_token", "[PAD]"},
            {"cls_token", "[CLS]"},
            {"mask_token", "[MASK]"}};
}

TokenizerParts assembleWordPieces(const TokenizerFiles& files, const SpecialTokens& specials) {
    const bool lowersCase = files.settings["do_lower_case"].flag(true);
    auto stages = describe(R"({"pre_tokenizer": {"type": "BertPreTokenizer"}, "decoder": {"type": "WordPiece"},
                               "normalizer": {"type": "BertNormalizer", "lowercase": )",
                           lowersCase, R"(, "strip_accents": )", files.settings["strip_accents"].flag(lowersCase),
                           R"(, "handle_chinese_chars": )", files.settings["tokenize_chinese_chars"].flag(true), "}}");
    return assemble(files, std::move(stages), wordPieceSplitter(readWordPieces(files), {specials.require("unk_token")}),
                    specials);
}

} // namespace

TokenizerParts loadDistilBert(const TokenizerFiles& files, const TokenizerOptions&) {
    auto parts = assembleWordPieces(files, files.specialTokens(bertRoles()));
    parts.setFrame(Frame::bert(parts.idOf("cls_token"), parts.idOf("sep_token")));
    return parts;
}

TokenizerParts loadMpnet(const TokenizerFiles& files, const TokenizerOptions&) {
    auto roles = fairseqRoles();
    roles["unk_token"] = "[UNK]";
    auto parts = assembleWordPieces(files, files.specialTokens(roles));
    parts.setFrame(Frame::roberta(parts.idOf("cls_token"), parts.idOf("sep_token")));
    return parts;
}

TokenizerParts loadDeberta(const TokenizerFiles& files, const TokenizerOptions&) {
    const auto file = sentencePieceOf(files, "spm.model");
    auto roles = bertRoles();
    roles.insert({{"bos_token", "[CLS]"}, {"eos_token", "[SEP]"}});
    auto specials = files.specialTokens(roles);
    addReservedPieces(specials, file, false);
    const auto map = characterMapOf(files, file);
    const std::string strip = R"({"type": "Strip", "strip_left": false, "strip_right": true})";
    const auto toSpace = [](const char* pattern) {
        return concat(R"({"type": "Replace", "content": " ", "pattern": {"Regex": ")", pattern, R"("}})");
    };
    const auto metaspace = concat(R"({"type": "Metaspace", "replacement": "▁", "prepend_scheme": ")",
                                  files.settings["add_prefix_space"].flag(true) ? "always" : "first", R"("})");
    auto stages = describe(R"({"normalizer": {"type": "Sequence", "normalizers": [)",
                           map ? concat(strip, ',', toSpace(" {2,}"))
                               : concat(toSpace(R"(\\s{2,}|[\\n\\r\\t])"), R"(, {"type": "NFC"}, )", strip),
                           R"(]}, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [)",
                           files.settings["split_by_punct"].flag(false) ? R"({"type": "Punctuation"}, )" : "",
                           metaspace, R"(]}, "decoder": )", metaspace, '}');
    const auto lower =
        files.settings["do_lower_case"].flag(false) ? describe(R"({"normalizer": {"type": "Lowercase"}})") : Stages();
    stages.normalise = [lower = lower.normalise, map, rest = stages.normalise](const std::string& text) {
        return rest(map ? (*map)(lower(text)) : lower(text));
    };
    const auto pieces = file ? scoredPiecesOf(*file) : readScoredPieces(files);
    const auto unknown = std::ranges::find(pieces, specials.require("unk_token"), &ScoredPiece::text);
    auto parts = assemble(files, std::move(stages),
                          unigramSplitter(pieces, {unknown == pieces.end() ? 1 : unknown - pieces.begin()}), specials);
    parts.setFrame(Frame::bert(parts.idOf("cls_token"), parts.idOf("sep_token")));
    parts.marksSegments = true;
    return parts;
}

TokenizerParts loadGptNeox(const TokenizerFiles& files, const TokenizerOptions&) {
    auto stages = gpt2Stages(files);
    stages.normalise = describe(R"({"normalizer": {"type": "NFC"}})").normalise;
    const auto specials = files.specialTokens(
        {{"unk_token", endOfText}, {"bos_token", endOfText}, {"eos_token", endOfText}, {"pad_token", "<|padding|>"}});
    auto parts = assemble(files, std::move(stages), bpeSplitter(readBpePieces(files), {}), specials);
    // This class discards a saved frame.
    return files.definition ? parts : withSavedFrame(std::move(parts), files);
}

TokenizerParts loadBert(const TokenizerFiles& files, const TokenizerOptions& options) {
    auto parts = loadDistilBert(files, options);
    parts.marksSegments = true;
    return parts;
}

TokenizerParts loadGpt2(const TokenizerFiles& files, const TokenizerOptions&) {
    const auto specials =
        files.specialTokens({{"unk_token", endOfText}, {"bos_token", endOfText}, {"eos_token", endOfText}});
    return withSavedFrame(assemble(files, gpt2Stages(files), bpeSplitter(readBpePieces(files), {}), specials), files);
}

TokenizerParts loadRoberta(const TokenizerFiles& files, const TokenizerOptions&) {
    auto parts =
        assemble(files, gpt2Stages(files), bpeSplitter(readBpePieces(files), {}), files.specialTokens(fairseqRoles()));
    parts.setFrame(Frame::roberta(parts.idOf("cls_token"), parts.idOf("sep_token")));
    return parts;
}

TokenizerParts loadQwen2(const TokenizerFiles& files, const TokenizerOptions&) {
    const char* const words = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}|)"
                              R"( ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+)";
    auto stages = describe(R"({"normalizer": {"type": "NFC"}, "decoder": {"type": "ByteLevel"},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Split", "pattern": {"Regex": ")",
                           words, R"("}}, {"type": "ByteLevel", "use_regex": false, "add_prefix_space": )",
                           files.settings["add_prefix_space"].flag(false), "}]}}");
    const auto specials =
        files.specialTokens({{"unk_token", endOfText}, {"eos_token", endOfText}, {"pad_token", endOfText}});
    auto splitter = bpeSplitter(readBpePieces(files), {});
    auto added = numberAddedTokens(files, specials, splitter);
    // This class adds its special tokens once more, with the usual options.
    std::unordered_set<std::string> texts;
    for (const auto& token : specials.all())
        texts.insert(token.content);
    for (auto& token : added)
        if (texts.contains(token.content))
            token = {token.content, token.id};
    return withSavedFrame({{std::move(stages), std::move(splitter), added}, specials}, files);
}

TokenizerParts loadLlama(const TokenizerFiles& files, const TokenizerOptions&) {
    const bool addsSpace = files.settings["add_prefix_space"].flag(true);
    const char* const scheme = !addsSpace ? "never" : files.settings["legacy"].flag(false) ? "always" : "first";
    auto stages = describe(
        R"({"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "split": false, "prepend_scheme": ")", scheme,
        R"("}, "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"}, {"type": "Fuse"},
            {"type": "Strip", "content": " ", "stop": 0, "start": )",
        addsSpace ? 1 : 0, "}]}}");
    const auto file = sentencePieceOf(files, "tokenizer.model");
    auto specials = files.specialTokens({{"unk_token", "<unk>"}, {"bos_token", "<s>"}, {"eos_token", "</s>"}});
    addReservedPieces(specials, file, true);
    auto splitter = bpeSplitter(file ? bpePiecesOf(*file) : readBpePieces(files), {.fallsBackOnBytes = true});
    return withSavedFrame(assemble(files, std::move(stages), std::move(splitter), specials), files);
}

TokenizerParts loadGemma(const TokenizerFiles& files, const TokenizerOptions&) {
    if (!files.definition)
        throw InputError(files.folder.string(), " has no tokenizer.json, from which alone Gemma's tokenizer is read. ",
                         "Copy it from the base model.");
    auto stages = describe(R"({"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        "decoder": {"type": "Sequence", "decoders": [{"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
                                                     {"type": "ByteFallback"}]}})");
    const auto specials = files.specialTokens({{"unk_token", "<unk>"},
                                               {"bos_token", "<bos>"},
                                               {"eos_token", "<eos>"},
                                               {"pad_token", "<pad>"},
                                               {"mask_token", "<mask>"}});
    auto splitter =
        bpeSplitter(readBpePieces(files),
                    {.unknown = specials.require("unk_token"), .fusesUnknowns = true, .fallsBackOnBytes = true});
    return withSavedFrame(assemble(files, std::move(stages), std::move(splitter), specials), files);
}

TokenizerParts loadT5(const TokenizerFiles& files, const TokenizerOptions&) {
    constexpr TokenId unknown = 2, mostSentinels = 100'000;
    const auto sentinelCount = files.settings["extra_ids"].integer(100);
    if (sentinelCount < 0 || sentinelCount > mostSentinels)
        files.settings["extra_ids"].reject(concat("should be from 0 to ", mostSentinels));
    const auto file = sentencePieceOf(files, "spiece.model");
    auto pieces = file ? scoredPiecesOf(*file) : readScoredPieces(files);
    auto specials = files.specialTokens({{"unk_token", "<unk>"}, {"eos_token", "</s>"}, {"pad_token", "<pad>"}});
    const bool listsExtras = !specials.extras.empty();
    addReservedPieces(specials, file, false);
    for (TokenId sentinel = 0; sentinel < sentinelCount; ++sentinel) {
        if (!listsExtras)
            specials.extras.push_back({concat("<extra_id_", sentinel, '>')});
        if (file)
            pieces.push_back({concat("<extra_id_", sentinelCount - 1 - sentinel, '>')});
    }
    auto parts =
        assemble(files, unigramStages(characterMapOf(files, file), true), unigramSplitter(pieces, {unknown}), specials);
    const auto end = parts.idOf("eos_token");
    parts.setFrame({{{Frame::first}, {end}}, {{Frame::first}, {end}, {Frame::second}, {end}}});
    return parts;
}

TokenizerParts loadXlmRoberta(const TokenizerFiles& files, const TokenizerOptions&) {
    constexpr TokenId unknown = 3;
    const auto file = sentencePieceOf(files, "sentencepiece.bpe.model");
    auto specials = files.specialTokens(fairseqRoles());
    addReservedPieces(specials, file, false);
    auto pieces = file ? scoredPiecesOf(*file) : readScoredPieces(files);
    if (file) {
        // Fairseq's four special tokens take the place of SentencePiece's three.
        pieces.erase(pieces.begin(), pieces.begin() + 3);
        for (const char* role : {"unk_token", "eos_token", "pad_token", "bos_token"})
            pieces.insert(pieces.begin(), {specials.require(role)});
        pieces.push_back({specials.require("mask_token")});
    }
    // Null means no, although silence means yes.
    const bool addsSpace =
        files.settings["add_prefix_space"].flag(std::ranges::count(files.settings.keys(), "add_prefix_space") == 0);
    auto parts = assemble(files, unigramStages(characterMapOf(files, file), addsSpace),
                          unigramSplitter(pieces, {unknown}), specials);
    parts.setFrame(Frame::roberta(parts.idOf("bos_token"), parts.idOf("eos_token")));
    return parts;
}

TokenizerParts loadNllb(const TokenizerFiles& files, const TokenizerOptions& options) {
    const auto file = sentencePieceOf(files, "sentencepiece.bpe.model");
    auto stages = describe(R"({"normalizer": {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}, "decoder": {"type": "Metaspace", "replacement": "▁"}})");
    if (const auto map = characterMapOf(files, file))
        stages.normalise = [map, joinSpaces = stages.normalise](const std::string& text) {
            return joinSpaces((*map)(text));
        };
    else
        stages.normalise = std::identity();
    auto specials = files.specialTokens(fairseqRoles());
    if (const auto mask = specials.byRole.find("mask_token"); mask != specials.byRole.end() &&
                                                              !files.settings["mask_token"].isObject() &&
                                                              !files.oldRoles["mask_token"].isObject())
        mask->second.stripsLeft = mask->second.matchesNormalisedText = true;
    const auto unknown = specials.require("unk_token");
    auto splitter = bpeSplitter(file ? bpePiecesOf(*file, {specials.require("bos_token"), specials.require("pad_token"),
                                                           specials.require("eos_token"), unknown})
                                     : readBpePieces(files),
                                {.unknown = unknown, .fusesUnknowns = true});
    const auto added = numberAddedTokens(files, specials, splitter);
    TokenizerParts parts({std::move(stages), std::move(splitter), added}, specials);

    Languages languages{.usualSource = "eng_Latn"};
    // Fine-tunes add codes of their own.
    for (const auto& token : added)
        if (token.isSpecial && !token.content.starts_with('<'))
            languages.tokens[token.content] = token.id;
    languages.frame = [end = parts.idOf("eos_token"),
                       isLegacy = files.settings["legacy_behaviour"].flag(false)](TokenId language) {
        return isLegacy ? Frame::aroundBoth({}, {end, language}) : Frame::aroundBoth({language}, {end});
    };
    chooseLanguages(parts, languages, files.settings, options);
    return parts;
}

} // namespace headscope
