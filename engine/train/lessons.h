#pragma once

#include "engine/jobs/stage.h"
#include "engine/train/objective.h"

namespace headscope {

/// Makes the examples of a pass into what a student learns from.
class Lessons {
public:
    Lessons(std::shared_ptr<const Model> original, const DecodingOptions& decoding, const Stage& stage)
        : m_original(std::move(original)), m_decoding(decoding), m_stage(stage) {}

    /// A translator's items without a reference get the original's own translation, which is kept for later epochs.
    Steps addTranslations(std::vector<Item>& items);
    /// Splices in words of the others, and replaces some by any, so that a small set shows more of what the original
    /// does. Texts that the model continues or translates stay as they are, since what follows depends on each word.
    void vary(MicroBatch& batch, const std::vector<const Encoding*>& others) const;

private:
    Variant m_original;
    DecodingOptions m_decoding;
    const Stage& m_stage;
    std::map<const Encoding*, TokenIds> m_translations;
};

} // namespace headscope
