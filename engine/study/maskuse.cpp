#include "engine/study/maskuse.h"

#include "engine/core/wording.h"

namespace headscope {
namespace {

bool drawsOn(const TextSet& texts, const WorkspaceHandle& set) {
    return !overlapOf(infoOf(set), texts).isHeldOut();
}

} // namespace

bool isFittedOn(const NamedMask& edit, const WorkspaceHandle& set) {
    return edit.mask.weights() && edit.origin && drawsOn(edit.origin->fittedOn, set);
}

bool isChosenOn(const NamedMask& edit, const WorkspaceHandle& set) {
    return edit.origin && drawsOn(edit.origin->lookedAt + edit.origin->calibratedOn, set);
}

std::string calibrationCaveat(const NamedMask& edit, const WorkspaceHandle& set, int leftOut) {
    if (leftOut > 0)
        return concat("Leaves out the ", spellCount(leftOut), " examples that made this model");
    if (isFittedOn(edit, set))
        return "Includes examples that fitted the weights";
    return edit.origin && drawsOn(edit.origin->calibratedOn, set) ? "Includes examples that chose the heads" : "";
}

std::string whyNotHeldOut(const Study& study, const WorkspaceHandle& set, const Ablation& ablation) {
    if (drawsOn(study.referenceTexts(ablation), set))
        return "the reference set comes from it";
    const auto overlap = overlapOfSets(study, set);
    return overlap.isHeldOut() ? "" : spellCount(overlap.shared) + " of its texts are in both sets";
}

Overlap overlapOfSets(const Study& study, const WorkspaceHandle& set) {
    const auto& other = set == study.sets.front() ? study.sets.back() : study.sets.front();
    return overlapOf(infoOf(set), other != set ? textsOf(infoOf(other)) : TextSet());
}

} // namespace headscope
