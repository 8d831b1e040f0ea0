#pragma once

#include "engine/core/decoding.h"
#include "engine/core/headmask.h"
#include "engine/core/listener.h"
#include "engine/core/openrequest.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

struct ReplyRequest {
    std::string text;
    ChatOptions chat;
    /// What patched heads take their output from.
    std::optional<std::string> corrupted;
    HeadMask mask;
    int maxNewTokens = 0;
    /// Unset: greedy.
    std::optional<Sampling> sampling;
    /// What came before the text: the user's message and the model's, in turns.
    std::vector<std::string> turns;
};

/// What a language model has written so far.
struct Reply {
    std::string text;
    /// With any end token.
    std::vector<std::int64_t> ids;
    /// The same, for people to read.
    std::vector<std::string> tokens;
    /// How many bytes the text had after each.
    std::vector<std::size_t> ends;
    bool isFinished = false;
    bool wasCapped = false;
    int promptTokens = 0;
    bool usesTemplate = false;
    /// What it goes on from: the text, or what the template made of the conversation.
    std::string prompt;
    /// From its first token to its last.
    double seconds = 0;
    std::vector<std::string> notes;
};

/// Publishes the reply after every token.
std::unique_ptr<Job> createReplyJob(std::shared_ptr<Workspace> workspace, ReplyRequest request,
                                    Listener<Reply> listener);

} // namespace headscope
