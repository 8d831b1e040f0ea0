#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"
#include "engine/text/pattern.h"
#include "engine/text/stages.h"

namespace headscope {
namespace {

/// `change` takes a piece and whether it is the first.
template <typename Change>
Decoder onEachPiece(const Change& change) {
    return [change](Pieces pieces) {
        for (auto& piece : pieces)
            piece = change(piece, &piece == pieces.data());
        return pieces;
    };
}

Decoder wordPiece(const Config& stage) {
    return onEachPiece(
        [prefix = stage["prefix"].text("##"), cleans = stage["cleanup"].flag(true)](std::string piece, bool isFirst) {
            if (!isFirst)
                piece = piece.starts_with(prefix) ? piece.substr(prefix.size()) : ' ' + piece;
            return cleans ? replaceAll(cleanUpSpaces(piece), " do not", " don't") : piece;
        });
}

Decoder metaspaceDecoder(const Config& stage) {
    const bool wasPrepended = readPrependScheme(stage) != PrependScheme::Never;
    return onEachPiece(
        [wasPrepended, mark = readCharacter(stage["replacement"])](std::string_view piece, bool isFirst) {
            return replaceAll(std::string(piece), mark, isFirst && wasPrepended ? "" : " ");
        });
}

Decoder strip(const Config& stage) {
    return onEachPiece([content = readCharacter(stage["content"]), leading = stage["start"].integer(),
                        trailing = stage["stop"].integer()](std::string_view piece, bool) {
        for (auto count = leading; count > 0 && piece.starts_with(content); --count)
            piece.remove_prefix(content.size());
        for (auto count = trailing; count > 0 && piece.ends_with(content); --count)
            piece.remove_suffix(content.size());
        return std::string(piece);
    });
}

Pieces joinSpeltBytes(const Pieces& pieces) {
    std::string bytes;
    for (const auto& piece : pieces)
        bytes += unspellBytes(piece);
    return {repairedUtf8(bytes)};
}

/// One bad byte spoils its whole run.
Pieces joinFallbackBytes(const Pieces& pieces) {
    Pieces joined;
    std::string run;
    const auto endRun = [&] {
        if (!isValidUtf8(run))
            joined.insert(joined.end(), run.size(), "\uFFFD");
        else if (!run.empty())
            joined.push_back(run);
        run.clear();
    };
    for (const auto& piece : pieces) {
        if (const auto byte = byteOfPiece(piece)) {
            run += *byte;
            continue;
        }
        endRun();
        joined.push_back(piece);
    }
    endRun();
    return joined;
}

Decoder decoderOf(const Config& stage) {
    const auto type = stage["type"].text();
    if (type == "ByteLevel")
        return joinSpeltBytes;
    if (type == "ByteFallback")
        return joinFallbackBytes;
    if (type == "WordPiece")
        return wordPiece(stage);
    if (type == "Metaspace")
        return metaspaceDecoder(stage);
    if (type == "Strip")
        return strip(stage);
    if (type == "Fuse")
        return [](const Pieces& pieces) { return Pieces{join(pieces, "")}; };
    if (type == "Replace")
        return onEachPiece([pattern = readPattern(stage["pattern"]), content = readInsertion(stage["content"])](
                               std::string_view piece, bool) { return replaceMatches(piece, pattern, content); });
    stage["type"].reject("is a decoder that Headscope does not support");
}

} // namespace

Decoder readDecoder(const Config& description) {
    if (!description)
        return [](const Pieces& pieces) { return Pieces{join(pieces, " ")}; };
    return chain(stagesOf(description, "decoders"), decoderOf);
}

std::string cleanUpSpaces(std::string text) {
    for (const std::string_view spaced : {" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"})
        text = replaceAll(text, spaced, trimmed(spaced));
    return text;
}

} // namespace headscope
