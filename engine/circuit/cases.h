#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/text/tokenizer.h"

namespace headscope {

class Workspace;

/// A prompt, and the one prediction in it that is explained.
struct Case {
    std::shared_ptr<const Encoding> source;
    /// What a translator's decoder reads after its start token.
    TokenIds written;
    /// Among the last stack's tokens.
    std::int64_t position = 0;
    /// Tokens or labels. A typed prompt may lack the right one, until the model has chosen it.
    std::optional<TokenId> right;
    std::optional<TokenId> wrong;
};

struct Cases {
    /// In the order of the corpus's shuffle.
    std::vector<Case> all;
    PromptFacts facts;
};

/// Runs no model, and is safe on any thread. Throws InputError, whose message begins with `method` where that is not
/// defined for the model or its data.
Cases casesOf(const Workspace& workspace, const PromptChoice& choice, std::string_view method);
/// That one of the test set's examples, by its place in the file. Throws InputError.
Cases caseOfExample(const Workspace& workspace, int index, std::string_view method);

/// Adds a count of the cases that lack a position of the mask's to the warning.
void warnOfPlaces(PromptFacts& facts, const Cases& cases, const HeadMask& mask, const Workspace& workspace);
/// As PromptFacts::measure.
std::string measureOf(const Case& typed, const Workspace& workspace);
/// A token or a label, for people to read.
std::string answerName(TokenId answer, const Workspace& workspace);

} // namespace headscope
