#pragma once

#include "engine/core/fields.h"
#include "engine/core/workspaceinfo.h"

namespace headscope {

/// The prompts whose answers an analysis explains: one that is typed, or else the test set's.
struct PromptChoice {
    enum class Use : std::uint8_t {
        /// One answer is enough, and without any the model's own is explained.
        Reading,
        /// It needs two answers, and a corrupted prompt.
        Patching
    };

    Use use = Use::Reading;
    /// Of the test set. Zero takes all.
    int sample = 0;
    std::string text;
    std::string right;
    std::string wrong;
    std::string corrupted;
    /// What a translator has written before the answer.
    std::string written;
    /// Tokens that follow the text. The last is the right answer.
    std::vector<std::int64_t> reply;
    bool isBare = false;

    bool isTyped() const { return !text.empty(); }
    void declareTyped(Fields& fields);
    void declareSample(Fields& fields);
};

/// What a choice has come to.
struct PromptFacts {
    int count = 0;
    /// As in "sample of 8 in 200 prompts of names.tsv".
    std::string source;
    /// As in "the logit of “ Mary” less that of “ John”".
    std::string measure;
    /// Names the rows that were left out.
    std::string warning;
};

} // namespace headscope
