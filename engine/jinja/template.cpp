#include "engine/jinja/template.h"

#include "engine/core/utf8.h"
#include "engine/jinja/evaluator.h"
#include "engine/jinja/parser.h"

namespace headscope {
namespace jinja {
namespace {

Value checkedText(const std::string& text) {
    if (!isValidUtf8(text))
        throw InputError("a variable's text is not UTF-8");
    return Value(text);
}

Value fromJson(const nlohmann::ordered_json& json, int& depth) {
    const Descent descent(depth, deepestNesting, "the variables");
    if (json.is_object()) {
        Entries entries;
        for (auto entry = json.begin(); entry != json.end(); ++entry)
            entries.push_back({checkedText(entry.key()), fromJson(*entry, depth)});
        return Value(std::move(entries));
    }
    if (json.is_array()) {
        Values items;
        for (const auto& item : json)
            items.push_back(fromJson(item, depth));
        return Value(std::move(items));
    }
    if (json.is_string())
        return checkedText(json.get_ref<const std::string&>());
    if (json.is_boolean())
        return Value::boolean(json.get<bool>());
    if (json.is_number_float())
        return Value::real(json.get<double>());
    if (json.is_number_unsigned() && !std::in_range<std::int64_t>(json.get<std::uint64_t>()))
        refuse("an integer beyond 64 bits");
    if (json.is_binary())
        refuse("binary data");
    return json.is_null() ? Value() : Value::integer(json.get<std::int64_t>());
}

/// `action` keeps the line up to date, so the code below it need not know where in the template it is.
template <typename Action>
auto namingThePlace(const std::string& name, Action action) {
    int line = 0;
    try {
        return action(line);
    } catch (const InputError& error) {
        const std::string_view cause = error.what();
        const bool isSentence = cause.ends_with('.') || cause.ends_with('!') || cause.ends_with('?');
        throw InputError(name, line > 0 ? concat(", line ", line) : "", ": ", cause, isSentence ? "" : ".");
    }
}

} // namespace
} // namespace jinja

JinjaTemplate::JinjaTemplate(std::string_view source, std::string name) : m_name(std::move(name)) {
    m_body = jinja::namingThePlace(
        m_name, [&](int& line) { return std::make_shared<const jinja::Block>(jinja::parse(source, line)); });
}

std::string JinjaTemplate::render(const nlohmann::ordered_json& variables) const {
    return jinja::namingThePlace(m_name, [&](int& line) {
        if (!variables.is_object() && !variables.is_null())
            throw InputError("the variables must be a JSON object");
        const jinja::Budget budget;
        jinja::Variables given;
        int depth = 0;
        for (auto entry = variables.begin(); entry != variables.end(); ++entry)
            given.set(entry.key(), jinja::fromJson(*entry, depth));
        return jinja::renderBlock(*m_body, given, line);
    });
}

} // namespace headscope
