#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/task/inputencoder.h"
#include "engine/task/outcome.h"

#include <map>

namespace headscope {

/// Finds the model's output for each of the data's tags.
class TagEncoder {
public:
    /// Throws InputError if the tags do not fit the model. Where only the data has names for them, `info` gets those.
    TagEncoder(const InputEncoder& encoder, WorkspaceInfo& info);

    EncodedExample encode(const Example& example) const;

private:
    const InputEncoder& m_encoder;
    std::vector<std::string> m_labels;
    /// By the data's spelling.
    std::map<std::string, TokenId> m_outputs;
    /// It stands for a tag that the model lacks, in the loss and the head scores.
    TokenId m_outside = 0;
};

/// As in "Angela/B-PER Merkel/I-PER visited".
std::string spellTagged(const std::vector<std::string>& words, const TokenIds& outputs,
                        const std::vector<std::string>& labels);
/// Completes an outcome whose tokens are the outputs predicted.
void describeTags(Outcome& outcome, const EncodedExample& example, const std::vector<std::string>& labels);

} // namespace headscope
