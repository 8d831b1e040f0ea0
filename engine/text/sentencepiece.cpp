#include "engine/text/sentencepiece.h"

#include "engine/core/errors.h"
#include "engine/core/utf8.h"
#include "engine/text/charactermap.h"

#include <cmath>
#include <cstring>

namespace headscope {
namespace {

// Field numbers from sentencepiece_model.proto.
constexpr int modelPiece = 1, modelTrainer = 2, modelNormaliser = 3, modelDenormaliser = 5;
constexpr int pieceText = 1, pieceScore = 2, pieceKind = 3, normaliserMap = 2, trainerType = 3, unigramType = 1;

/// Steps through a protobuf message. SentencePiece's package ships no headers for its own.
class Fields {
public:
    Fields(std::string_view message, const fs::path& path) : m_rest(message), m_path(path) {}

    bool next() {
        enum WireType { Varint = 0, EightBytes = 1, Counted = 2, FourBytes = 5 };
        if (m_rest.empty())
            return false;
        const auto tag = varint();
        const auto type = tag & 7;
        if (tag > UINT32_MAX || (type != Varint && type != EightBytes && type != Counted && type != FourBytes))
            fail();
        m_number = tag >> 3;
        m_integer = type == Varint ? varint() : 0;
        m_bytes = take(type == Counted ? varint() : type == EightBytes ? 8 : type == FourBytes ? 4 : 0);
        return true;
    }

    bool is(int number) const { return m_number == static_cast<std::uint64_t>(number); }
    std::uint64_t integer() const { return m_integer; }
    std::string_view bytes() const { return m_bytes; }
    Fields inner() const { return {m_bytes, m_path}; }

    [[noreturn]] void fail() const {
        throw InputError(m_path.string(), " is not a valid SentencePiece model. Copy or download it again.");
    }

private:
    std::string_view take(std::uint64_t count) {
        if (count > m_rest.size())
            fail();
        const auto taken = m_rest.substr(0, count);
        m_rest.remove_prefix(count);
        return taken;
    }

    std::uint64_t varint() {
        std::uint64_t value = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<unsigned char>(take(1).front());
            value |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
            if (byte < 0x80)
                return value;
        }
        fail();
    }

    std::string_view m_rest;
    const fs::path& m_path;
    std::uint64_t m_number = 0;
    std::uint64_t m_integer = 0;
    std::string_view m_bytes;
};

SentencePieceFile::Piece readPiece(Fields fields) {
    constexpr std::size_t longestPiece = 2048;
    SentencePieceFile::Piece piece;
    while (fields.next()) {
        if (fields.is(pieceText))
            piece.text = fields.bytes();
        else if (fields.is(pieceScore) && fields.bytes().size() == sizeof piece.score)
            std::memcpy(&piece.score, fields.bytes().data(), sizeof piece.score);
        else if (fields.is(pieceKind))
            piece.kind = static_cast<SentencePieceFile::Kind>(fields.integer());
    }
    if (piece.text.empty() || piece.text.size() > longestPiece || !isValidUtf8(piece.text) ||
        !std::isfinite(piece.score))
        fields.fail();
    return piece;
}

} // namespace

SentencePieceFile::SentencePieceFile(const fs::path& path) : bytes(readFile(path)) {
    Fields model(bytes, path);
    while (model.next()) {
        if (model.is(modelPiece))
            pieces.push_back(readPiece(model.inner()));
        for (auto settings = model.inner(); model.is(modelTrainer) && settings.next();)
            if (settings.is(trainerType))
                isUnigram = settings.integer() == unigramType;
        if (!model.is(modelNormaliser) && !model.is(modelDenormaliser))
            continue;
        for (auto rules = model.inner(); rules.next();) {
            if (!rules.is(normaliserMap))
                continue;
            [[maybe_unused]] const CharacterMap checked(rules.bytes(), path.string());
            if (model.is(modelNormaliser))
                characterMap = rules.bytes();
        }
    }
    // Every model has an unknown piece, and those in use have two more such before the ordinary ones.
    if (pieces.size() < 3)
        model.fail();
}

} // namespace headscope
