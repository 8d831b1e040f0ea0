#include "tests/properties/mutator.h"

#include <cstring>
#include <nlohmann/json.hpp>

namespace headscope::test {
namespace {

using Json = nlohmann::json;
using namespace std::string_view_literals;

constexpr auto digits = "0123456789";
constexpr std::array<std::uint64_t, 12> edgeLengths{
    0, 1, 2, 0x7F, 0xFF, 0xFFFF, 0x7FFF'FFFF, 0xFFFF'FFFF, 1ULL << 32, 1ULL << 62, (1ULL << 63) - 1, ~0ULL};
constexpr std::array edgeNumbers{"0",
                                 "-1",
                                 "1.5",
                                 "65536",
                                 "2147483647",
                                 "2147483648",
                                 "4611686018427387904",
                                 "9223372036854775807",
                                 "-9223372036854775808",
                                 "18446744073709551615",
                                 "1e300",
                                 "1e999",
                                 "NaN",
                                 "-Infinity"};
constexpr std::array syntax{
    "\""sv, "\"\""sv, ","sv, ";"sv, "\t"sv,   "\n"sv,      "\r"sv,       "\0"sv,           "\\"sv,       "["sv,   "]"sv,
    "{"sv,  "}"sv,    "<"sv, "&"sv, "<hi>"sv, "\\ud800"sv, "&#xD800;"sv, "\xEF\xBB\xBF"sv, "\xFF\xFE"sv, "\xC3"sv};
constexpr std::array oddValues{"null",   "true",        "[]",          "{}",     "[[]]",    "[null, 0]",  R"("")",
                               R"(" ")", R"("\u0000")", R"("\u2581")", R"("(")", R"("a*")", R"("<0xZZ>")"};

/// Each level is as likely as the next, so settings are hit as often as the many entries of a vocabulary.
Json& descend(Json& root, Mutator& random, Json** parent = nullptr) {
    auto* value = &root;
    while (value->is_structured() && !value->empty() && (value == &root || !random.oneIn(5))) {
        if (parent)
            *parent = value;
        value = &*std::next(value->begin(), static_cast<std::ptrdiff_t>(random.below(value->size())));
    }
    return *value;
}

} // namespace

void Mutator::mutate(const std::string& name, std::string& bytes) {
    const bool isBinary = name.ends_with(".bin") || name.ends_with(".model") || name.ends_with(".spm");
    if (oneIn(4))
        changeBytes(bytes);
    else if (name.ends_with(".safetensors") && !oneIn(4))
        changeSafetensorsHeader(bytes);
    else if (name.ends_with(".bin") && !oneIn(3))
        changePickleOperand(bytes);
    else if (isBinary || name.ends_with(".safetensors"))
        changeBinaryLength(bytes);
    else if (name.ends_with(".json") && !oneIn(5))
        changeJsonValue(bytes);
    else if (oneIn(4))
        changeDecimalNumber(bytes);
    else
        insertSyntax(bytes);
}

/// Headers and directories lie at the ends.
std::size_t Mutator::place(const std::string& bytes) {
    const auto distance = below(oneIn(2) ? bytes.size() : std::min<std::size_t>(bytes.size(), 128));
    return oneIn(2) || bytes.empty() ? distance : bytes.size() - 1 - distance;
}

void Mutator::changeBytes(std::string& bytes) {
    if (bytes.empty())
        return;
    const auto at = place(bytes);
    const auto from = place(bytes);
    const auto splice = bytes.substr(from, 1 + below(64));
    switch (below(6)) {
    case 0: bytes.resize(at); break;
    case 1: bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8))); break;
    case 2: bytes[at] = static_cast<char>(below(256)); break;
    case 3: bytes.erase(at, splice.size()); break;
    case 4: bytes.insert(at, splice); break;
    default: bytes.replace(at, splice.size(), splice);
    }
}

void Mutator::changeBinaryLength(std::string& bytes) {
    const auto at = place(bytes);
    const auto width = std::min(std::size_t{1} << below(4), bytes.size() - at);
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data() + at, width);
    value = oneIn(2) ? pick(edgeLengths) : value + below(17) - 8;
    std::memcpy(bytes.data() + at, &value, width);
}

void Mutator::changeDecimalNumber(std::string& bytes) {
    const auto start = bytes.find_first_of(digits, below(bytes.size()));
    if (start != std::string::npos)
        bytes.replace(start, bytes.find_first_not_of(digits, start) - start,
                      oneIn(2) ? pick(edgeNumbers) : std::to_string(below(20)));
}

void Mutator::insertSyntax(std::string& bytes) {
    const auto piece = pick(syntax);
    std::string run;
    for (auto count = oneIn(10) ? 1 + below(5000) : 1; count > 0; --count)
        run += piece;
    bytes.insert(place(bytes), run);
}

/// K is a small integer (an offset, a size or a stride); h fetches an earlier value and q stores one.
void Mutator::changePickleOperand(std::string& bytes) {
    const auto opcode = pick("KKKhq"sv);
    const auto at = bytes.find(opcode, below(bytes.size() / 2));
    if (at == std::string::npos || at + 1 == bytes.size())
        return;
    // In an archive, a longer pickle would only shift everything from where the directory says it is.
    if (opcode == 'K' && !bytes.starts_with("PK") && oneIn(2))
        bytes.replace(at, 2, "\x8a\x08" + std::string(reinterpret_cast<const char*>(&pick(edgeLengths)), 8));
    else
        bytes[at + 1] = static_cast<char>(below(oneIn(2) ? 8 : 256));
}

void Mutator::changeJsonValue(std::string& text) {
    auto root = Json::parse(text, nullptr, false);
    if (root.is_discarded())
        return;
    const auto donor = descend(root, *this);
    Json* parent = &root;
    auto& value = descend(root, *this, &parent);
    const auto choice = below(5);
    if (choice == 0 && parent->is_structured() && !parent->empty())
        parent->erase(std::next(parent->begin(), static_cast<std::ptrdiff_t>(below(parent->size()))));
    else if (choice == 1)
        value = donor;
    else if (value.is_boolean())
        value = !value.get<bool>();
    else if (choice == 2 && value.is_string())
        value = value.get<std::string>().substr(0, below(value.get<std::string>().size()));
    else if (const auto odd =
                 Json::parse(value.is_number() || oneIn(4) ? pick(edgeNumbers) : pick(oddValues), nullptr, false);
             !odd.is_discarded())
        value = odd;
    text = root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void Mutator::changeSafetensorsHeader(std::string& bytes) {
    std::uint64_t length = 0;
    if (bytes.size() < sizeof length)
        return;
    std::memcpy(&length, bytes.data(), sizeof length);
    auto header = bytes.substr(sizeof length, length);
    mutate("header.json", header);
    bytes.replace(sizeof length, length, header);
    length = header.size();
    std::memcpy(bytes.data(), &length, sizeof length);
}

} // namespace headscope::test
