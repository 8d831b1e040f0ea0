#include "engine/text/savedpieces.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"

#include <set>

namespace headscope {
namespace {

Config modelOf(const TokenizerFiles& files, const std::string& algorithm) {
    auto model = files.definition["model"];
    if (algorithmOf(model) != algorithm)
        throw InputError((files.folder / "tokenizer.json").string(), " holds a ", excerpt(algorithmOf(model)),
                         " vocabulary, but the tokenizer's class needs ", algorithm,
                         ". Name the right tokenizer_class in tokenizer_config.json.");
    return model;
}

bool isVersionLine(std::string_view line) {
    return line.starts_with("#version");
}

} // namespace

std::string algorithmOf(const Config& model) {
    return model["type"].text(model["merges"] ? "BPE" : model["vocab"].isList() ? "Unigram" : "WordPiece");
}

Vocabulary readWordPieces(const TokenizerFiles& files) {
    if (files.definition)
        return Vocabulary::fromObject(modelOf(files, "WordPiece")["vocab"]);
    Vocabulary vocabulary;
    for (const auto& line : readLines(files.insteadOfDefinition("vocab.txt")))
        vocabulary.add(encodeUtf8(withoutTrailing(decodeUtf8(line), isWhiteSpace)), vocabulary.size());
    return vocabulary;
}

BpePieces readBpePieces(const TokenizerFiles& files) {
    if (files.definition) {
        const auto model = modelOf(files, "BPE");
        BpePieces pieces{Vocabulary::fromObject(model["vocab"]), {}, files.folder / "tokenizer.json"};
        if (!model["merges"])
            model["merges"].reject("should be a list");
        for (const auto& merge : model["merges"].items()) {
            auto halves = merge.isText() ? split(merge.text(), ' ') : Pieces();
            if (!merge.isText())
                for (const auto& half : merge.items())
                    halves.push_back(half.text());
            if (halves.size() != 2)
                merge.reject("should be two pieces");
            pieces.merges.emplace_back(std::move(halves[0]), std::move(halves[1]));
        }
        return pieces;
    }
    BpePieces pieces{Vocabulary::fromObject(Config::read(files.insteadOfDefinition("vocab.json"))),
                     {},
                     files.insteadOfDefinition("merges.txt")};
    int number = 0;
    for (const auto& line : readLines(pieces.origin)) {
        ++number;
        if (isVersionLine(line))
            continue;
        const auto halves = split(line, ' ');
        if (halves.size() != 2)
            throw InputError(pieces.origin.string(), ", line ", number,
                             ": a merge should be two pieces with a space between. Copy or download the file again.");
        pieces.merges.emplace_back(halves[0], halves[1]);
    }
    return pieces;
}

std::vector<ScoredPiece> readScoredPieces(const TokenizerFiles& files) {
    std::vector<ScoredPiece> pieces;
    for (const auto& entry : modelOf(files, "Unigram")["vocab"].items()) {
        const auto pieceAndScore = entry.items();
        if (pieceAndScore.size() != 2)
            entry.reject("should be a piece and its score");
        pieces.push_back({pieceAndScore[0].text(), pieceAndScore[1].number()});
    }
    return pieces;
}

BpePieces bpePiecesOf(const SentencePieceFile& file, const std::vector<std::string>& first) {
    BpePieces pieces;
    auto& vocabulary = pieces.vocabulary;
    for (const auto& text : first)
        vocabulary.add(text, vocabulary.size());
    for (const auto& piece : file.pieces)
        if (std::ranges::count(first, piece.text) == 0)
            vocabulary.add(piece.text, vocabulary.size());
    for (const auto& piece : file.pieces) {
        const auto& text = piece.text;
        for (auto cut = characterAt(text, 0).size(); cut < text.size(); cut += characterAt(text, cut).size())
            if (vocabulary.find(text.substr(0, cut)) && vocabulary.find(text.substr(cut)))
                pieces.merges.emplace_back(text.substr(0, cut), text.substr(cut));
    }
    return pieces;
}

std::vector<ScoredPiece> scoredPiecesOf(const SentencePieceFile& file) {
    std::vector<ScoredPiece> pieces;
    pieces.reserve(file.pieces.size());
    for (const auto& piece : file.pieces)
        pieces.push_back({piece.text, piece.score});
    return pieces;
}

std::vector<AddedToken> numberAddedTokens(const TokenizerFiles& files, const SpecialTokens& specials,
                                          const Splitter& splitter, const std::vector<AddedToken>& present) {
    std::vector<AddedToken> tokens;
    std::unordered_map<std::string, std::size_t> places;
    auto nextId = splitter.nextId;
    // A token that is added again keeps its id and stays special, but takes the new options.
    const auto add = [&](AddedToken token) {
        if (token.content.empty())
            return;
        const auto [place, isNew] = places.emplace(token.content, tokens.size());
        if (isNew) {
            token.id = splitter.vocabulary->find(token.content).value_or(nextId);
            nextId = std::max(nextId, token.id + 1);
            tokens.push_back(std::move(token));
            return;
        }
        auto& earlier = tokens[place->second];
        token.id = earlier.id;
        token.isSpecial = token.isSpecial || earlier.isSpecial;
        earlier = std::move(token);
    };

    for (const auto& token : present)
        add(token);
    std::set<std::string> withRole;
    for (const auto& [role, token] : specials.byRole)
        withRole.insert(token.content);
    for (auto token : files.savedTokens(specials)) {
        if (const auto place = places.find(token.content); place != places.end() && tokens[place->second] == token)
            continue;
        token.isSpecial = token.isSpecial || withRole.contains(token.content);
        add(token);
    }
    for (const auto& token : specials.all())
        if (!places.contains(token.content))
            add(token);
    return tokens;
}

} // namespace headscope
