#pragma once

#include "engine/io/files.h"

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace headscope {

/// A JSON value from a checkpoint's files. A missing key and null both read as absent, and a value of the wrong
/// type is an InputError that names the file and the key.
class Config {
public:
    /// An absent value.
    Config();
    static Config read(const fs::path& path);
    static Config readIfPresent(const fs::path& path);
    static Config parse(std::string_view text, const std::string& origin);

    Config operator[](const std::string& key) const;
    std::vector<Config> items() const;
    std::vector<std::string> keys() const;

    explicit operator bool() const;
    bool isText() const;
    bool isList() const;
    bool isObject() const;

    /// Without a fallback, an absent value is an error.
    std::int64_t integer(std::optional<std::int64_t> fallback = {}) const;
    /// An integer from 1 to 2^30: a width, a count or a length.
    int size(std::optional<int> fallback = {}) const;
    double number(std::optional<double> fallback = {}) const;
    bool flag(std::optional<bool> fallback = {}) const;
    std::string text(const std::optional<std::string>& fallback = {}) const;
    /// One integer or a list of them; empty if absent.
    std::vector<std::int64_t> integers() const;
    /// The value as JSON.
    std::string spelling() const;

    /// Throws an InputError that says of this value: `complaint`.
    [[noreturn]] void reject(std::string_view complaint) const;

private:
    Config child(const nlohmann::json& value, const std::string& key) const;
    template <typename Value>
    Value valueOr(bool rightType, const std::optional<Value>& fallback, std::string_view expected) const;

    std::shared_ptr<const nlohmann::json> m_value;
    std::string m_origin;
    std::string m_key;
};

} // namespace headscope
