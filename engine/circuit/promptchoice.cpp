#include "engine/circuit/promptchoice.h"

#include <limits>

namespace headscope {

void PromptChoice::declareTyped(Fields& fields) {
    const bool patches = use == Use::Patching;
    fields.text("--text", text, "A prompt, in place of the test set's").inWindow("Prompt", "", "The test set's");
    fields.text("--written", written, "What a translator has written before the answer")
        .inWindow("Written so far")
        .suits = [](const WorkspaceInfo& info) { return info.task->decodes; };
    fields.text("--corrupted", corrupted, "The prompt with what decides the answer changed, in as many tokens")
        .inWindow("Corrupted prompt")
        // Otherwise only heads that are off may need it.
        .suits = [patches](const WorkspaceInfo& info) { return patches || info.hasCorruptedPrompts(); };
    fields
        .text("--right", right,
              concat("Its right answer: one token, or a label", patches ? "" : " (default: the model's own)"))
        .inWindow("Right")
        .isShort = true;
    fields.text("--wrong", wrong, concat("Its wrong answer", patches ? "" : " (default: the mean of all logits)"))
        .inWindow("Wrong")
        .isShort = true;
    if (patches)
        return;
    const auto setReply = [this](const Texts& ids) {
        reply.clear();
        for (const auto& id : ids)
            reply.push_back(countSpelt(id, "--reply", 0, std::numeric_limits<int>::max()));
    };
    fields
        .list("--reply", "IDS", "Tokens that follow the text, as generate lists them. The last is the right answer",
              setReply,
              [this] {
                  Texts ids;
                  for (const auto id : reply)
                      ids.push_back(std::to_string(id));
                  return ids;
              })
        .inWindow("Reply's tokens")
        .isOnlyShownIfSet = true;
    fields.flag("--bare", isBare, "With --reply: add no token to the text, which has been through a chat template")
        .inWindow("Templated")
        .isOnlyShownIfSet = true;
}

void PromptChoice::declareSample(Fields& fields) {
    fields.count("--sample", sample, "Use a seeded sample of N examples")
        .inWindow("Sample", "", sample > 0 ? "" : "All");
}

} // namespace headscope
