#include "engine/io/config.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/bytereader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace headscope {
namespace {

using Json = nlohmann::json;

const Json absent;

/// The largest tokenizer.json files in use have about 35 MB.
constexpr std::uint64_t largestFile = 100'000'000;
constexpr int deepestNesting = 100;
/// Transformers 5 writes a number that JSON lacks as {"__float__": "Infinity"}.
constexpr auto floatTag = "__float__";

/// Checks the nesting, and tags Python's bare NaN and Infinity. Nothing if the text has neither.
std::optional<std::string> withTaggedFloats(std::string_view text, const std::string& origin) {
    std::string tagged;
    std::size_t copied = 0;
    int depth = 0;
    bool isInString = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"') {
            isInString = !isInString;
        } else if (isInString) {
            at += letter == '\\' ? 1 : 0;
        } else if (letter == '[' || letter == '{') {
            if (++depth > deepestNesting)
                throw InputError(origin, " nests more than ", deepestNesting,
                                 " levels deep. Copy or download it again.");
        } else if (letter == ']' || letter == '}') {
            --depth;
        } else if (letter == 'N' || letter == 'I' || letter == '-') {
            for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
                if (!text.substr(at).starts_with(word))
                    continue;
                tagged.append(text, copied, at - copied).append(Json{{floatTag, word}}.dump());
                copied = at + word.size();
                at = copied - 1;
                break;
            }
        }
    }
    return copied == 0 ? std::nullopt : std::optional(tagged.append(text, copied));
}

bool isInteger(const Json& value) {
    return value.is_number_integer() &&
           (!value.is_number_unsigned() || std::in_range<std::int64_t>(value.get<std::uint64_t>()));
}

} // namespace

Config::Config() : m_value(std::shared_ptr<const Json>(), &absent) {}

Config Config::read(const fs::path& path) {
    ByteReader file(path);
    if (file.size() > largestFile)
        throw InputError(path.string(), " has ", file.size() / 1'000'000, " MB, and a model's JSON files may have ",
                         largestFile / 1'000'000, " MB. Check that it is the right file.");
    return parse(file.text(file.size()), path.string());
}

Config Config::readIfPresent(const fs::path& path) {
    std::error_code unreadable;
    return fs::exists(path, unreadable) || unreadable ? read(path) : parse("null", path.string());
}

Config Config::parse(std::string_view text, const std::string& origin) {
    Config config;
    config.m_origin = origin;
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw InputError(origin, " is UTF-16 text. Save it as UTF-8.");
    const auto tagged = withTaggedFloats(text, origin);
    if (tagged)
        text = *tagged;
    try {
        config.m_value = std::make_shared<const Json>(Json::parse(text));
    } catch (const Json::parse_error& error) {
        const auto line = std::ranges::count(text.substr(0, error.byte - 1), '\n') + 1;
        throw InputError(origin, " is not valid JSON (line ", line,
                         "). It may be damaged or cut short; copy or download it again.");
    } catch (const Json::out_of_range&) {
        throw InputError(origin, " holds a number that is too large. It may be damaged; copy or download it again.");
    }
    return config;
}

Config Config::child(const Json& value, const std::string& key) const {
    Config child;
    child.m_value = {m_value, &value};
    child.m_origin = m_origin;
    child.m_key = m_key.empty() ? key : m_key + '.' + key;
    return child;
}

Config Config::operator[](const std::string& key) const {
    const auto found = m_value->find(key);
    return child(found == m_value->end() ? absent : *found, key);
}

std::vector<Config> Config::items() const {
    if (*this && !isList())
        reject("should be a list");
    std::vector<Config> items;
    for (const auto& item : *m_value)
        items.push_back(child(item, std::to_string(items.size())));
    return items;
}

std::vector<std::string> Config::keys() const {
    if (*this && !isObject())
        reject("should be an object");
    std::vector<std::string> keys;
    for (const auto& item : m_value->items())
        keys.push_back(item.key());
    return keys;
}

Config::operator bool() const {
    return !m_value->is_null();
}

bool Config::isText() const {
    return m_value->is_string();
}

bool Config::isList() const {
    return m_value->is_array();
}

bool Config::isObject() const {
    return m_value->is_object();
}

template <typename Value>
Value Config::valueOr(bool rightType, const std::optional<Value>& fallback, std::string_view expected) const {
    if (rightType)
        return m_value->get<Value>();
    if (*this || !fallback)
        reject(concat("should be ", expected));
    return *fallback;
}

std::int64_t Config::integer(std::optional<std::int64_t> fallback) const {
    return valueOr(isInteger(*m_value), fallback, "a whole number");
}

int Config::size(std::optional<int> fallback) const {
    const bool fits = isInteger(*m_value) && integer() >= 1 && integer() <= 1 << 30;
    return valueOr(fits, fallback, "a positive whole number");
}

double Config::number(std::optional<double> fallback) const {
    // NaN may stand in a file, but is no value for a setting that is used.
    if (const auto tag = m_value->find(floatTag); tag != m_value->end() && (*tag == "Infinity" || *tag == "-Infinity"))
        return (*tag == "Infinity" ? 1 : -1) * std::numeric_limits<double>::infinity();
    return valueOr(m_value->is_number(), fallback, "a number");
}

bool Config::flag(std::optional<bool> fallback) const {
    return valueOr(m_value->is_boolean(), fallback, "true or false");
}

std::string Config::text(const std::optional<std::string>& fallback) const {
    return valueOr(isText(), fallback, "text");
}

std::vector<std::int64_t> Config::integers() const {
    if (*this && !isList())
        return {integer()};
    std::vector<std::int64_t> values;
    for (const auto& item : items())
        values.push_back(item.integer());
    return values;
}

std::string Config::spelling() const {
    return m_value->dump(-1, ' ', true, Json::error_handler_t::replace);
}

void Config::reject(std::string_view complaint) const {
    constexpr std::size_t longestQuote = 60;
    throw InputError(m_origin, ": ", m_key.empty() ? "the content" : excerpt(m_key), " (",
                     *this ? spelling().substr(0, longestQuote) : "missing", ") ", complaint, ".");
}

} // namespace headscope
