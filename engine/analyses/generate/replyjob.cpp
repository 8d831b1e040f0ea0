#include "engine/analyses/generate/replyjob.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/model/search/continuations.h"
#include "engine/task/chatformat.h"
#include "engine/task/placecheck.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

#include <chrono>

namespace headscope {
namespace {

class ReplyJob : public WorkspaceJob {
public:
    ReplyJob(std::shared_ptr<Workspace> workspace, ReplyRequest request, Listener<Reply> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Prompt; }

private:
    using Clock = std::chrono::steady_clock;

    State advance(const Cancellation& cancellation) override {
        if (!m_writer)
            start();
        for (const auto& written : m_writer->step(cancellation))
            publish(written);
        return m_reply.isFinished ? State::Finished : State::Running;
    }

    std::vector<Message> conversationUpTo(const std::string& text) const {
        std::vector<Message> messages;
        messages.reserve(m_request.turns.size() + 1);
        for (const auto& turn : m_request.turns)
            messages.push_back({messages.size() % 2 == 0 ? "user" : "assistant", turn});
        messages.push_back({"user", text});
        return messages;
    }

    Encoding promptOf(const ChatFormat& chat, const std::string& text) const {
        auto prompt = chat.encode(conversationUpTo(text), true);
        const auto limit = workspace().encoder().maxTokens();
        if (prompt.ids.empty())
            throw InputError("This model cannot go on from an empty text. Give it at least one word.");
        if (prompt.size() >= limit)
            throw InputError("The prompt has ", prompt.size(), " tokens, and the limit of ", limit,
                             " leaves no room for a reply. Shorten it.");
        return prompt;
    }

    void start() {
        const auto& encoder = workspace().encoder();
        const bool isTemplated = showsChatTemplate(encoder.checkpoint(), m_request.text);
        const ChatFormat chat(encoder, m_request.chat, !isTemplated);
        if (!m_request.turns.empty() && !chat.usesTemplate())
            throw InputError("Earlier turns need a chat template. Without one, put them into the text.");
        auto prompt = promptOf(chat, m_request.text);
        if (!m_request.mask.isEmpty() && m_request.mask.ablation().kind == AblationKind::Patch) {
            if (m_request.corrupted)
                prompt.corruptedIds = promptOf(chat, *m_request.corrupted).ids;
            if (prompt.corruptedIds.size() != prompt.ids.size())
                throw InputError("Patching takes each head's output from a corrupted prompt. Give one of as many "
                                 "tokens (--corrupted), or choose another kind of ablation.");
        }
        m_writer.emplace(Variant(workspace().model(), m_request.mask),
                         Continuations::Options{m_request.maxNewTokens, m_request.sampling, 1, prompt.size(),
                                                workspace().budget().decodedTokensPerStep()});
        m_reply = {.promptTokens = prompt.size(),
                   .usesTemplate = chat.usesTemplate(),
                   .prompt =
                       chat.usesTemplate() ? chat.render(conversationUpTo(m_request.text), true) : m_request.text};
        if (isTemplated && !chat.usesTemplate())
            m_reply.notes.emplace_back(
                "The text has markers of the chat template already, so it is read as it is (--chat).");
        if (const auto& ignored = m_writer->rules().ignored; !ignored.empty())
            m_reply.notes.push_back("Generation settings that are not applied: " + join(ignored, ", ") + ".");
        if (const auto lack = checkPlaces({&prompt}, m_request.mask, encoder.tokenizer()); !lack.empty())
            m_reply.notes.push_back(lack);
        m_writer->add(0, std::move(prompt));
    }

    void publish(const Continuations::Written& written) {
        if (m_reply.ids.empty())
            m_firstToken = Clock::now();
        m_reply.seconds = std::chrono::duration<double>(Clock::now() - m_firstToken).count();
        const auto& tokenizer = workspace().encoder().tokenizer();
        m_reply.ids = written.tokens;
        m_reply.tokens = tokenizer.shownPieces(written.tokens, Side::Target);
        m_reply.text = tokenizer.decode(written.tokens);
        // The next token may complete a character.
        for (constexpr std::string_view unknown = "\uFFFD"; !written.isFinished && m_reply.text.ends_with(unknown);)
            m_reply.text.resize(m_reply.text.size() - unknown.size());
        m_reply.ends.resize(m_reply.ids.size(), m_reply.text.size());
        m_reply.isFinished = written.isFinished;
        m_reply.wasCapped = written.wasCapped;
        m_listener.result(m_reply);
    }

    ReplyRequest m_request;
    Listener<Reply> m_listener;
    std::optional<Continuations> m_writer;
    Reply m_reply;
    Clock::time_point m_firstToken;
};

} // namespace

std::unique_ptr<Job> createReplyJob(std::shared_ptr<Workspace> workspace, ReplyRequest request,
                                    Listener<Reply> listener) {
    return std::make_unique<ReplyJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
