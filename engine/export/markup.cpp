#include "engine/export/markup.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

std::string spell(const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace

std::string markdownText(const std::string& text) {
    constexpr std::string_view marks = "\\`*_[]<>|~&#$";
    std::string escaped;
    for (const char letter : nlohmann::json::parse(spell(text)).get<std::string>()) {
        if (marks.find(letter) != std::string_view::npos)
            escaped += '\\';
        escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
    return escaped;
}

std::string yamlValue(const std::vector<std::string>& values) {
    // JSON is YAML.
    return values.size() == 1 ? spell(values.front()) : spell(values);
}

} // namespace headscope
