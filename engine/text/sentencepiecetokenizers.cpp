#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"
#include "engine/text/sentencepiece.h"
#include "engine/text/tokenizerparts.h"

#include <sentencepiece_processor.h>

namespace headscope {
namespace {

struct PieceModel : sentencepiece::SentencePieceProcessor {
    /// Unset unless it is a unigram model whose pieces spell the normalised text.
    PieceSearch search;
};
using Processor = std::shared_ptr<const PieceModel>;

/// In the order of their ids, which follow the vocabulary's.
constexpr std::string_view m2m100Languages =
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu hy "
    "id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro ru "
    "sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu";
constexpr std::string_view wmt21Languages = "en ha is ja cs ru zh de";

PieceSearch searchOf(const SentencePieceFile& file) {
    using Kind = SentencePieceFile::Kind;
    if (!file.isUnigram || std::ranges::count(file.pieces, Kind::Byte, &SentencePieceFile::Piece::kind) > 0)
        return {};
    std::vector<ScoredPiece> pieces;
    for (const auto& [text, score, kind] : file.pieces)
        if (kind == Kind::Normal || kind == Kind::UserDefined)
            pieces.push_back({text, kind == Kind::Normal ? score : 0.1 * static_cast<double>(text.size() - 1)});
    return sentencePieceSearch(std::move(pieces));
}

Processor loadProcessor(const TokenizerFiles& files, const char* name) {
    if (const auto options = files.settings["sp_model_kwargs"]; !options.keys().empty())
        options.reject("is not supported");
    const SentencePieceFile file(files.folder / name);
    auto processor = std::make_shared<PieceModel>();
    // The library's trie throws on a zero byte.
    if (std::ranges::any_of(file.pieces,
                            [](const auto& piece) { return piece.text.find('\0') != std::string::npos; }) ||
        !processor->LoadFromSerializedProto(file.bytes).ok())
        throw InputError((files.folder / name).string(),
                         " is not a valid SentencePiece model. Copy or download it again.");
    processor->search = searchOf(file);
    return processor;
}

/// The leading ">>fra<<" that chooses a multilingual Marian model's target language, or nothing.
std::string_view languageTagOf(std::string_view text) {
    const auto end = text.starts_with(">>") ? text.find("<<") : std::string_view::npos;
    return end == std::string_view::npos ? "" : text.substr(0, end + 2);
}

std::string stripped(const std::string& bytes) {
    return encodeUtf8(withoutLeading(withoutTrailing(decodeUtf8(repairedUtf8(bytes)), isPythonSpace), isPythonSpace));
}

/// A run of unknown characters becomes one token, which SentencePiece spells out in quadratic time. So the middle of
/// a very long one is left out.
std::string withShortUnknownRuns(std::string_view text, const Processor& processor) {
    constexpr std::size_t blockSize = 512;
    const auto isUnknown = [&](std::size_t start, std::size_t end) {
        const auto ids = processor->EncodeAsIds(text.substr(start, end - start));
        // A space mark may come first.
        return !ids.empty() && processor->IsUnknown(ids.back()) &&
               (ids.size() == 1 || (ids.size() == 2 && processor->IdToPiece(ids.front()) == spaceMark));
    };
    std::vector<std::size_t> cuts;
    for (std::size_t at = 0; at < text.size(); ++at)
        if (cuts.empty() || (at >= cuts.back() + blockSize && !continuesCharacter(text[at])))
            cuts.push_back(at);
    cuts.push_back(text.size());

    std::string kept;
    for (std::size_t block = 0; block + 1 < cuts.size(); ++block) {
        const bool isWithinRun = block > 0 && block + 2 < cuts.size() && isUnknown(cuts[block - 1], cuts[block]) &&
                                 isUnknown(cuts[block + 1], cuts[block + 2]) &&
                                 isUnknown(cuts[block - 1], cuts[block + 2]);
        if (!isWithinRun)
            kept += text.substr(cuts[block], cuts[block + 1] - cuts[block]);
    }
    return kept;
}

/// SentencePiece gives the pieces, and a JSON file their ids.
Splitter splitterOf(const Processor& processor, const fs::path& vocabularyFile, const SpecialTokens& specials) {
    const auto vocabulary = std::make_shared<const Vocabulary>(Vocabulary::fromObject(Config::read(vocabularyFile)));
    const auto unknown = vocabulary->require(specials.require("unk_token"));
    return {vocabulary, vocabulary->count(), [=](std::string_view text, TokenIds& ids) {
                std::vector<std::string> pieces;
                if (!processor->Encode(withShortUnknownRuns(text, processor), &pieces).ok())
                    throw InputError("The SentencePiece model beside ", vocabularyFile.string(),
                                     " cannot split a text. Copy or download it again.");
                for (const auto& piece : processor->search ? processor->search(join(pieces, "")) : pieces)
                    ids.push_back(vocabulary->find(piece).value_or(unknown));
            }};
}

/// Unlike the other classes, these keep the saved ids, and take for special only what the settings name.
std::vector<AddedToken> addedTokensOf(const TokenizerFiles& files, const SpecialTokens& specials,
                                      const Splitter& splitter) {
    auto tokens = files.savedTokens(specials);
    auto nextId = splitter.nextId;
    std::unordered_map<std::string, std::size_t> places;
    for (auto& token : tokens) {
        places[token.content] = &token - tokens.data();
        token.isSpecial = false;
        nextId += splitter.vocabulary->find(token.content) ? 0 : 1;
    }
    for (const auto& token : specials.all()) {
        const auto [place, isNew] = places.emplace(token.content, tokens.size());
        if (isNew) {
            const auto id = splitter.vocabulary->find(token.content);
            tokens.emplace_back(token).id = id ? *id : nextId++;
        }
        tokens[place->second].isSpecial = true;
    }
    for (auto& token : tokens) {
        token.matchesNormalisedText = false;
        if (token.isSingleWord)
            throw InputError(files.folder.string(), ": single_word on the added token '", excerpt(token.content),
                             "' is not supported for Marian's and M2M100's tokenizers. Set it to false.");
    }
    return tokens;
}

Pipeline marianPipeline(const TokenizerFiles& files, const SpecialTokens& specials, const Processor& splitting,
                        const Processor& joining, const char* vocabularyFile) {
    auto splitter = splitterOf(splitting, files.folder / vocabularyFile, specials);
    const auto unknown = splitter.vocabulary->require(specials.require("unk_token"));
    splitter.split = [split = splitter.split, vocabulary = splitter.vocabulary, unknown](std::string_view text,
                                                                                         TokenIds& ids) {
        const auto tag = languageTagOf(text);
        if (!tag.empty())
            ids.push_back(vocabulary->find(std::string(tag)).value_or(unknown));
        split(text.substr(tag.size()), ids);
    };
    const auto decode = [joining](const Pieces& pieces) {
        return Pieces{stripped(replaceAll(joining->DecodePieces(pieces), spaceMark, " "))};
    };
    return {{.decode = decode, .isSpace = isPythonSpace}, splitter, addedTokensOf(files, specials, splitter)};
}

} // namespace

TokenizerParts loadMarian(const TokenizerFiles& files, const TokenizerOptions&) {
    const bool hasTwoVocabularies = files.settings["separate_vocabs"].flag(false);
    const auto specials = files.specialTokens({{"unk_token", "<unk>"}, {"eos_token", "</s>"}, {"pad_token", "<pad>"}});
    const auto source = loadProcessor(files, "source.spm");
    const auto target = loadProcessor(files, "target.spm");
    TokenizerParts parts(marianPipeline(files, specials, source, source, "vocab.json"), specials);
    // With one vocabulary, Transformers joins target pieces with the source's model.
    parts.target.pipeline = std::make_shared<const Pipeline>(
        hasTwoVocabularies ? marianPipeline(files, specials, target, target, "target_vocab.json")
                           : marianPipeline(files, specials, target, source, "vocab.json"));
    for (auto* side : {&parts.source, &parts.target})
        side->frame = Frame::aroundBoth({}, {side->pipeline->vocabulary().require(specials.require("eos_token"))});

    std::map<TokenId, std::string> tags;
    for (const auto& [piece, id] : parts.source.pipeline->vocabulary().ids())
        if (!languageTagOf(piece).empty())
            tags[id] = languageTagOf(piece);
    if (!tags.empty())
        parts.advise = [tag = tags.begin()->second](const std::string& text) -> std::optional<std::string> {
            if (!languageTagOf(text).empty())
                return std::nullopt;
            return concat("This model translates into several languages. Choose one with a prefix such as '", tag,
                          " '.");
        };
    return parts;
}

TokenizerParts loadM2m100(const TokenizerFiles& files, const TokenizerOptions& options) {
    const auto codes = files.settings["language_codes"];
    if (codes.text("m2m100") != "m2m100" && codes.text() != "wmt21")
        codes.reject("should be m2m100 or wmt21");
    const auto specials = files.specialTokens({{"bos_token", "<s>"},
                                               {"eos_token", "</s>"},
                                               {"sep_token", "</s>"},
                                               {"pad_token", "<pad>"},
                                               {"unk_token", "<unk>"}});
    const auto processor = loadProcessor(files, "sentencepiece.bpe.model");
    auto splitter = splitterOf(processor, files.folder / "vocab.json", specials);
    const auto added = addedTokensOf(files, specials, splitter);

    Languages languages{.usualSource = "en"};
    auto withLanguages = std::make_shared<Vocabulary>(*splitter.vocabulary);
    for (const auto& code : split(codes.text("m2m100") == "m2m100" ? m2m100Languages : wmt21Languages, ' ')) {
        const auto id = splitter.nextId + std::ssize(languages.tokens);
        languages.tokens[code] = id;
        withLanguages->add(concat("__", code, "__"), id);
    }
    splitter.vocabulary = withLanguages;

    // The model's spare rows come out as the unknown token, and the text on each side of it is joined on its own.
    const auto unknown = specials.require("unk_token");
    const auto decode = [processor, unknown](const Pieces& pieces) {
        std::string text;
        for (auto start = pieces.begin(); start != pieces.end();) {
            const auto end = std::find(start, pieces.end(), unknown);
            text += processor->DecodePieces(Pieces(start, end)) + (end == pieces.end() ? "" : unknown);
            start = end == pieces.end() ? end : end + 1;
        }
        return Pieces{stripped(text)};
    };
    TokenizerParts parts({{.decode = decode, .isSpace = isPythonSpace, .sparePiece = unknown}, splitter, added},
                         specials);
    languages.frame = [end = parts.idOf("eos_token")](TokenId language) {
        return Frame::aroundBoth({language}, {end});
    };
    chooseLanguages(parts, languages, files.settings, options);
    return parts;
}

} // namespace headscope
