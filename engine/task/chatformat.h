#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/jinja/template.h"
#include "engine/task/inputencoder.h"

namespace headscope {

/// Turns messages into what a language model reads: by its chat template, or else one after the other.
class ChatFormat {
public:
    /// Throws InputError if the options ask for what the model lacks, or its template cannot be read.
    ChatFormat(const InputEncoder& encoder, ChatOptions options, bool prefersTemplate);

    bool usesTemplate() const { return m_template.has_value(); }
    const std::optional<std::string>& system() const { return m_options.system; }
    /// `asksForReply` opens the assistant's next turn. Without a template, `joint` stands between the messages.
    Encoding encode(std::span<const Message> messages, bool asksForReply, std::string_view joint = {}) const;
    /// The text that a template makes of them.
    std::string render(std::span<const Message> messages, bool asksForReply) const;

private:
    const InputEncoder& m_encoder;
    ChatOptions m_options;
    std::optional<JinjaTemplate> m_template;
};

/// Its source; empty if there is none.
std::string chatTemplateOf(const Checkpoint& checkpoint);
bool hasChatTemplate(const Checkpoint& checkpoint);
/// Whether the text has a sign of the model's chat template, and so has been through it.
bool showsChatTemplate(const Checkpoint& checkpoint, const std::string& text);
/// A warning, if the model has a chat template and some prompt shows no sign of it.
std::optional<std::string> chatTemplateAdvice(const Checkpoint& checkpoint, const WorkspaceInfo& info);

} // namespace headscope
