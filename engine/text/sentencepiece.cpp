#include "engine/text/sentencepiece.h"

#include "engine/core/errors.h"

#include <openssl/evp.h>

namespace headscope {
namespace {

std::unique_ptr<SentencePiece> fromBytes(const std::string& model, const std::string& origin) {
    auto processor = std::make_unique<SentencePiece>();
    if (!processor->LoadFromSerializedProto(model).ok())
        throw InputError(origin, " is not a valid SentencePiece model. Copy or download it again.");
    return processor;
}

std::string decodeBase64(const std::string& text) {
    std::vector<unsigned char> bytes(text.size());
    const int size = EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(text.data()),
                                     static_cast<int>(text.size()));
    const auto padding = static_cast<int>(text.size() - (text.find_last_not_of('=') + 1));
    if (size < padding)
        throw InputError("The character map in tokenizer.json is damaged. Copy or download the file again.");
    return {bytes.begin(), bytes.begin() + size - padding};
}

// SentencePiece's package ships no protobuf headers, so the few fields needed are written by hand.
std::string bytesField(int number, const std::string& value) {
    std::string field(1, static_cast<char>(number << 3 | 2));
    auto length = value.size();
    for (; length >= 0x80; length >>= 7)
        field += static_cast<char>(length | 0x80);
    return field + static_cast<char>(length) + value;
}

std::string smallField(int number, char value) {
    return {static_cast<char>(number << 3), value};
}

} // namespace

std::unique_ptr<SentencePiece> loadSentencePiece(const fs::path& path) {
    return fromBytes(readFile(path), path.string());
}

std::unique_ptr<SentencePiece> sentencePieceNormaliser(const std::string& characterMap) {
    // Field numbers and values from sentencepiece_model.proto.
    constexpr int modelPiece = 1, modelNormaliser = 3, pieceText = 1, pieceType = 3, normaliserMap = 2;
    constexpr char unknownType = 2;
    const auto model = bytesField(modelPiece, bytesField(pieceText, "<unk>") + smallField(pieceType, unknownType)) +
                       bytesField(modelPiece, bytesField(pieceText, std::string(spaceMark))) +
                       bytesField(modelNormaliser, bytesField(normaliserMap, decodeBase64(characterMap)));
    return fromBytes(model, "The normaliser in tokenizer.json");
}

} // namespace headscope
