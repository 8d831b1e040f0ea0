#include "engine/text/tokenizer.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/text/tokenizers.h"

#include <algorithm>

namespace headscope {
namespace {

std::shared_ptr<Tokenizer> loadByKind(const TokenizerFiles& files) {
    const auto named = files.settings["tokenizer_class"];
    const auto name = replaceAll(named.text(""), "TokenizerFast", "Tokenizer");
    const auto has = [&files](const char* file) { return fs::exists(files.folder / file); };
    const auto algorithm = files.definition["model"]["type"].text("");
    const bool isGeneric = name == "PreTrainedTokenizer" || name == "TokenizersBackend";
    const bool isBert = name == "BertTokenizer" || name == "DistilBertTokenizer" || name == "ElectraTokenizer";

    if (name == "MarianTokenizer" || (name.empty() && has("source.spm")))
        return loadMarianTokenizer(files);
    if (name == "T5Tokenizer" || (name.empty() && (has("spiece.model") || algorithm == "Unigram")))
        return loadUnigramTokenizer(files);
    if (isGeneric && algorithm == "WordPiece")
        return loadWordPieceTokenizer(files, WordPieceOptions::FromDefinition);
    // Early tokenizer.json files name no algorithm.
    if (isBert || (name.empty() && (has("vocab.txt") || files.definition["model"]["continuing_subword_prefix"])))
        return loadWordPieceTokenizer(files, WordPieceOptions::FromSettings);
    if (named)
        named.reject("is not supported. Headscope has BERT's, T5's and Marian's tokenizers");
    throw InputError(files.folder.string(), " has no tokenizer that Headscope reads (WordPiece or SentencePiece). ",
                     "Save the model's tokenizer there with tokenizer.save_pretrained().");
}

/// Transformers' "longest_first": the shorter text stays whole while it takes no more than half the room.
void truncatePair(TokenIds& first, TokenIds& second, std::size_t room, bool fromLeft) {
    const auto keep = [fromLeft](TokenIds& ids, std::size_t count) {
        const auto excess = static_cast<std::ptrdiff_t>(ids.size() - count);
        ids.erase(fromLeft ? ids.begin() : ids.end() - excess, fromLeft ? ids.begin() + excess : ids.end());
    };
    auto& shorter = first.size() > second.size() ? second : first;
    auto& longer = &shorter == &first ? second : first;
    keep(shorter, std::min(shorter.size(), room / 2));
    keep(longer, room - shorter.size());
}

/// Without token type ids from its tokenizer, a model reads both texts of a pair as the first.
bool marksSegments(const Config& settings) {
    if (const auto inputs = settings["model_input_names"])
        return std::ranges::any_of(inputs.items(), [](const Config& name) { return name.text() == "token_type_ids"; });
    const auto name = settings["tokenizer_class"].text("Bert");
    return name.starts_with("Bert") || name.starts_with("Electra");
}

} // namespace

std::shared_ptr<const Tokenizer> Tokenizer::load(const fs::path& folder, const TokenizerOptions&) {
    const TokenizerFiles files(folder);
    auto tokenizer = loadByKind(files);
    tokenizer->m_cleansUpSpaces = files.settings["clean_up_tokenization_spaces"].flag(false);
    tokenizer->m_marksSegments = marksSegments(files.settings);
    tokenizer->m_truncatesLeft = files.settings["truncation_side"].text("right") == "left";
    // "No limit" is stored as 1e30.
    tokenizer->m_maxTokens = static_cast<int>(std::clamp(files.settings["model_max_length"].number(1e9), 3.0, 1e9));
    tokenizer->m_maskToken = tokenizer->vocabulary(Side::Source).find(files.specialToken("mask_token", "[MASK]"));
    if (files.settings["split_special_tokens"].flag(false))
        files.settings["split_special_tokens"].reject("is not supported");
    return tokenizer;
}

Encoding Tokenizer::encode(const std::string& text, const EncodeOptions& options) const {
    auto first = tokenize(options.prefix + text, options.side);
    auto second = options.pair ? tokenize(*options.pair, options.side) : TokenIds();
    auto [opening, between, closing] = frame(options.side);
    if (!options.pair)
        between.clear();

    Encoding encoding;
    const auto frameSize = static_cast<int>(opening.size() + between.size() + closing.size());
    const std::size_t room = std::max(0, options.maxTokens - frameSize);
    encoding.wasTruncated = first.size() + second.size() > room;
    if (encoding.wasTruncated)
        truncatePair(first, second, room, m_truncatesLeft);

    const auto append = [&](const TokenIds& ids, TokenId segment, bool isContent) {
        encoding.ids.insert(encoding.ids.end(), ids.begin(), ids.end());
        encoding.segments.resize(encoding.ids.size(), m_marksSegments ? segment : 0);
        encoding.isContent.resize(encoding.ids.size(), isContent);
    };
    // A token that straddles the end of the prefix counts as content.
    const auto prefix = tokenize(options.prefix, options.side);
    const auto prefixEnd = std::ranges::mismatch(first, prefix).in1;
    append(opening, 0, false);
    append({first.begin(), prefixEnd}, 0, false);
    append({prefixEnd, first.end()}, 0, true);
    append(between, 0, false);
    append(second, 1, true);
    append(closing, options.pair ? 1 : 0, false);
    return encoding;
}

std::string Tokenizer::decode(const TokenIds& ids) const {
    std::vector<std::string> kept;
    for (const auto id : ids)
        if (auto piece = vocabulary(Side::Target).piece(id); !piece.empty() && !isSpecial(id))
            kept.push_back(std::move(piece));
    auto text = joinPieces(kept);
    if (m_cleansUpSpaces)
        for (const std::string spaced : {" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"})
            text = replaceAll(std::move(text), spaced, trimmed(spaced));
    return text;
}

std::vector<std::string> Tokenizer::pieces(const TokenIds& ids, Side side) const {
    std::vector<std::string> pieces;
    pieces.reserve(ids.size());
    for (const auto id : ids)
        pieces.push_back(vocabulary(side).piece(id));
    return pieces;
}

} // namespace headscope
