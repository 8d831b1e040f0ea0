#include "engine/io/config.h"

#include "engine/core/errors.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::json;

const Json absent;

} // namespace

Config::Config() : m_value(std::shared_ptr<const Json>(), &absent) {}

Config Config::read(const fs::path& path) {
    return parse(readFile(path), path.string());
}

Config Config::readIfPresent(const fs::path& path) {
    return fs::exists(path) ? read(path) : parse("null", path.string());
}

Config Config::parse(std::string_view text, const std::string& origin) {
    Config config;
    config.m_origin = origin;
    try {
        config.m_value = std::make_shared<const Json>(Json::parse(text));
    } catch (const Json::parse_error& error) {
        throw InputError(origin, " is not valid JSON (at byte ", error.byte,
                         "). It may be damaged or cut short; copy or download it again.");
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
    return valueOr(m_value->is_number_integer(), fallback, "a whole number");
}

int Config::size(std::optional<int> fallback) const {
    const bool fits = m_value->is_number_integer() && integer() >= 1 && integer() <= 1 << 30;
    return valueOr(fits, fallback, "a positive whole number");
}

double Config::number(std::optional<double> fallback) const {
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
    return m_value->dump(-1, ' ', true);
}

void Config::reject(std::string_view complaint) const {
    constexpr std::size_t longestQuote = 60;
    throw InputError(m_origin, ": ", m_key.empty() ? "the content" : m_key, " (",
                     *this ? spelling().substr(0, longestQuote) : "missing", ") ", complaint, ".");
}

} // namespace headscope
