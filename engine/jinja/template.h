#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace headscope {

namespace jinja {
struct Block;
}

/// The part of Jinja that chat templates use, set up as Transformers does, but on a fixed date: 26 July 2024.
/// Whatever is wrong, unsupported or beyond the limits in budget.h throws InputError, with the name and the line.
/// Copies are cheap, and several threads may render at once.
class JinjaTemplate {
public:
    /// `name` is for messages, and is usually the file's.
    JinjaTemplate(std::string_view source, std::string name);

    /// `variables` is an object, or null for none.
    std::string render(const nlohmann::ordered_json& variables) const;

private:
    std::string m_name;
    std::shared_ptr<const jinja::Block> m_body;
};

} // namespace headscope
