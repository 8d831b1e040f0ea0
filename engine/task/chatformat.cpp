#include "engine/task/chatformat.h"

#include "engine/core/errors.h"
#include "engine/io/config.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

namespace headscope {
namespace {

/// What the template writes around a turn: "<|im_start|>", "<start_of_turn>", "[INST]".
std::set<std::string> markersOf(std::string_view chatTemplate) {
    constexpr std::size_t shortest = 4;
    constexpr std::size_t longest = 60;
    std::set<std::string> markers;
    for (auto start = chatTemplate.find_first_of("<["); start != std::string_view::npos;
         start = chatTemplate.find_first_of("<[", start + 1)) {
        const auto rest = chatTemplate.substr(start, longest);
        const bool isAngled = rest.front() == '<';
        const auto end =
            isAngled ? rest.find_first_of("<> \t\n'\"", 1) : rest.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_/", 1);
        if (end != std::string_view::npos && end + 1 >= shortest && rest[end] == (isAngled ? '>' : ']'))
            markers.emplace(rest.substr(0, end + 1));
    }
    return markers;
}

bool holdsAny(const std::string& text, const std::set<std::string>& markers) {
    return std::ranges::any_of(markers, [&text](const auto& marker) { return text.find(marker) != std::string::npos; });
}

bool isSpaceByte(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t';
}

} // namespace

std::string chatTemplateOf(const Checkpoint& checkpoint) {
    if (const auto file = checkpoint.tokenizer / "chat_template.jinja"; fs::is_regular_file(file))
        return readFile(file);

    const auto stored = Config::readIfPresent(checkpoint.tokenizer / "tokenizer_config.json")["chat_template"];
    if (!stored.isList())
        return stored.text("");
    for (const auto& named : stored.items())
        if (named["name"].text("") == "default")
            return named["template"].text();
    return {};
}

ChatFormat::ChatFormat(const InputEncoder& encoder, ChatOptions options, bool prefersTemplate)
    : m_encoder(encoder), m_options(std::move(options)) {
    const auto& checkpoint = encoder.checkpoint();
    if (m_options.usesTemplate.value_or(prefersTemplate || m_options.system))
        if (const auto source = chatTemplateOf(checkpoint); !source.empty())
            m_template.emplace(source, "The chat template of " + checkpoint.tokenizer.string());
    if (!m_template && m_options.usesTemplate == true)
        throw InputError("This model has no chat template. Leave out --chat, or open its instruct version.");
    if (!m_template && m_options.system)
        throw InputError(
            "A system message needs a chat template. Leave out --system, or put its text first (--prefix).");
}

std::string ChatFormat::render(std::span<const Message> messages, bool asksForReply) const {
    nlohmann::ordered_json variables(m_encoder.tokenizer().specialTokens());
    variables["add_generation_prompt"] = asksForReply;
    variables["tools"] = variables["documents"] = nullptr;
    auto& turns = variables["messages"] = nlohmann::ordered_json::array();
    if (m_options.system && messages.front().role != "system")
        turns.push_back({{"role", "system"}, {"content", *m_options.system}});
    auto prefix = m_encoder.prefix();
    for (const auto& [role, content] : messages)
        turns.push_back({{"role", role}, {"content", role == "user" ? std::exchange(prefix, {}) + content : content}});
    return m_template->render(variables);
}

Encoding ChatFormat::encode(std::span<const Message> messages, bool asksForReply, std::string_view joint) const {
    if (m_template)
        return m_encoder.encodeBare(render(messages, asksForReply));
    std::string text;
    for (const auto& [role, content] : messages) {
        if (!text.empty() && !isSpaceByte(text.back()) && (content.empty() || !isSpaceByte(content.front())))
            text += joint;
        text += content;
    }
    // A space belongs to the token after it.
    if (asksForReply && joint != " " && !text.empty() && !isSpaceByte(text.back()))
        text += joint;
    return m_encoder.encodeWhole(text);
}

bool hasChatTemplate(const Checkpoint& checkpoint) {
    return !chatTemplateOf(checkpoint).empty();
}

bool showsChatTemplate(const Checkpoint& checkpoint, const std::string& text) {
    return holdsAny(text, markersOf(chatTemplateOf(checkpoint)));
}

std::optional<std::string> chatTemplateAdvice(const Checkpoint& checkpoint, const WorkspaceInfo& info) {
    const auto chatTemplate = chatTemplateOf(checkpoint);
    if (chatTemplate.empty())
        return std::nullopt;
    const auto markers = markersOf(chatTemplate);
    const auto bare = std::ranges::find_if(
        info.examples, [&](const Example& example) { return !holdsAny(info.request.prefix + example.text, markers); });
    if (bare == info.examples.end())
        return std::nullopt;
    return concat("This model has a chat template, but the prompts seem not to use it (the first on line ", bare->line,
                  "). An instruct model may answer otherwise without it: write its markers into the prompts, or give ",
                  "the turns before them as a prefix (--prefix).");
}

} // namespace headscope
