#pragma once

#include "engine/analyses/roles/rolecounters.h"
#include "engine/core/listener.h"
#include "engine/core/workspaceinfo.h"
#include "engine/data/conllu.h"
#include "engine/task/inputencoder.h"

namespace headscope {

/// One pass through the model, and the tests that read it.
struct RoleInput {
    Encoding source;
    /// What a second stack is to predict. Empty: that stack does not run.
    Encoding target;
    /// Whether the positional and rare-word tests read it.
    bool isText = false;
    bool awaitsTranslation = false;
    /// For the syntactic test: the parse, and the word of each of the source's content tokens.
    const ParsedSentence* parse = nullptr;
    std::vector<int> wordOfToken;
    /// For the induction test: the length of the sequence that is repeated.
    int period = 0;
};

/// Reads and tokenises, in short steps, all that the role tests need.
class RoleInputs {
public:
    /// Reads the files. The arguments must outlive it.
    RoleInputs(const RoleRequest& request, const WorkspaceInfo& info, const InputEncoder& encoder,
               const std::vector<EncodedExample>& examples, const Architecture& architecture);

    /// True once all is ready.
    bool advance(const ProgressCallback& progress);
    /// After an encoder, a decoder is tested on this target, whose first tokens may be special ones.
    Encoding asTarget(TokenIds ids) const;

    std::vector<RoleInput> inputs;
    TokenCounts counts;
    /// All but the scores.
    RoleReport report;

private:
    void readCorpus();
    void countExamples();
    void countSomeTexts();
    void addExamples();
    void addSomeParses();
    void addText(RoleInput input);
    void addRepetitions();
    Encoding unmasked(EncodedExample example) const;
    TokenIds randomTokens(int count, std::uint64_t key) const;

    const WorkspaceInfo& m_info;
    const InputEncoder& m_encoder;
    const std::vector<EncodedExample>& m_examples;
    TokenId m_decoderRows;
    bool m_hasTwoStacks;
    bool m_patches;
    TokenIds m_targetOpening;
    std::vector<std::string> m_texts;
    std::size_t m_textsCounted = 0;
    std::vector<ParsedSentence> m_parses;
    std::size_t m_parsesAdded = 0;
    int m_longParses = 0;
};

} // namespace headscope
