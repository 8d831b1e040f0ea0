#include "engine/text/bytes.h"

#include <array>
#include <charconv>

namespace headscope {
namespace {

constexpr std::size_t byteCount = 256;

std::size_t lengthOfCharacter(unsigned char lead) {
    return lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
}

/// The second byte rules out overlong forms, surrogates and code points beyond U+10FFFF.
bool mayFollow(unsigned char lead, unsigned char second) {
    const int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    return lead >= 0xC2 && lead <= 0xF4 && second >= lowest && second <= highest;
}

/// Printable Latin-1 stands for itself, and the other bytes take the code points from U+0100 on.
struct ByteAlphabet {
    constexpr ByteAlphabet() {
        bytes.fill(-1);
        char32_t spare = byteCount;
        for (char32_t byte = 0; byte < byteCount; ++byte) {
            const bool isPrintable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
            letters[byte] = isPrintable ? byte : spare++;
            bytes[letters[byte]] = static_cast<int>(byte);
        }
    }

    std::array<char32_t, byteCount> letters{};
    std::array<int, 2 * byteCount> bytes{};
};

constexpr ByteAlphabet alphabet;

} // namespace

std::string_view characterAt(std::string_view text, std::size_t start) {
    return text.substr(start, lengthOfCharacter(text[start]));
}

std::string_view characterBefore(std::string_view text, std::size_t end) {
    auto start = end - 1;
    while (start > 0 && continuesCharacter(text[start]))
        --start;
    return text.substr(start, end - start);
}

char32_t codePointOf(std::string_view character) {
    char32_t point = static_cast<unsigned char>(character.front());
    if (character.size() > 1)
        point &= 0x7F >> character.size();
    for (const char byte : character.substr(1))
        point = point << 6 | (byte & 0x3F);
    return point;
}

std::string repairedUtf8(std::string_view bytes) {
    std::string text;
    while (!bytes.empty()) {
        const unsigned char lead = bytes.front();
        const auto expected = characterAt(bytes, 0);
        std::size_t length = 1;
        while (length < expected.size() && continuesCharacter(expected[length]) && mayFollow(lead, expected[1]))
            ++length;
        const bool isWhole = length == lengthOfCharacter(lead) && !continuesCharacter(bytes.front());
        text += isWhole ? expected : "\uFFFD";
        bytes.remove_prefix(length);
    }
    return text;
}

std::string spellBytes(std::string_view bytes) {
    std::u32string letters;
    for (const unsigned char byte : bytes)
        letters += alphabet.letters[byte];
    return encodeUtf8(letters);
}

std::string unspellBytes(std::string_view piece) {
    std::string bytes;
    for (std::size_t at = 0; at < piece.size(); at += characterAt(piece, at).size()) {
        const auto letter = codePointOf(characterAt(piece, at));
        if (letter >= alphabet.bytes.size() || alphabet.bytes[letter] < 0)
            return std::string(piece);
        bytes += static_cast<char>(alphabet.bytes[letter]);
    }
    return bytes;
}

std::string bytePiece(char byte) {
    constexpr std::string_view digits = "0123456789ABCDEF";
    const auto value = static_cast<unsigned char>(byte);
    return {'<', '0', 'x', digits[value >> 4], digits[value & 0xF], '>'};
}

std::optional<char> byteOfPiece(std::string_view piece) {
    unsigned char value = 0;
    if (piece.size() != 6 || !piece.starts_with("<0x") || !piece.ends_with('>') ||
        std::from_chars(&piece[3], &piece[5], value, 16).ptr != &piece[5])
        return std::nullopt;
    return static_cast<char>(value);
}

} // namespace headscope
