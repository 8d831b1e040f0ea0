#pragma once

#include "engine/core/inspection.h"
#include "engine/model/attention/attentionweights.h"
#include "engine/model/pass.h"
#include "engine/task/inputencoder.h"

namespace headscope {

class Workspace;

/// Runs one example and collects every head's attention, a layer per step.
class AttentionRecorder {
public:
    struct Options {
        bool wantsReadableTokens = false;
        /// A finished record of the same source. Maps that equal its own share their memory.
        const AttentionRecord* sibling = nullptr;
    };

    /// Throws InputError unless so many records of the example fit in memory.
    static void requireRoom(const Workspace& workspace, const EncodedExample& example, int records);

    AttentionRecorder(const InputEncoder& encoder, const EncodedExample& example, const Variant& variant,
                      const Cancellation& cancellation, Options options);

    /// True once the record is complete.
    bool step();
    AttentionRecord takeRecord() { return std::move(m_record); }

private:
    AttentionMap sharedWithSibling(HeadId head, AttentionMap map) const;

    const AttentionRecord* m_sibling;
    /// The layers that are still to do, with their heads.
    std::vector<std::pair<std::vector<HeadId>, AttentionWeights>> m_layers;
    AttentionRecord m_record;
};

} // namespace headscope
