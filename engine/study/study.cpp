#include "engine/study/study.h"

namespace headscope {

void Study::goTo(NamedMask edit) {
    const auto known = std::ranges::find(history, edit.mask, &NamedMask::mask);
    currentEdit = static_cast<int>(known - history.begin());
    if (known == history.end())
        history.push_back(std::move(edit));
    // Another run has reached the same heads, and its verdict is the one that counts now.
    else if (edit.origin)
        *known = std::move(edit);
}

const Analysis* Study::answerTo(const Analysis& question) const {
    const Analysis* partial = nullptr;
    for (const auto& result : results | std::views::reverse) {
        if (&result->kind() != &question.kind() || !result->answers(question))
            continue;
        if (result->isComplete())
            return result.get();
        partial = partial ? partial : result.get();
    }
    return partial;
}

void Study::put(const std::shared_ptr<Analysis>& result) {
    std::erase_if(results, [&result](const auto& earlier) {
        return &earlier->kind() == &result->kind() && result->replaces(*earlier);
    });
    results.push_back(result);
}

bool Study::hasSetsOf(const Analysis& analysis) const {
    const auto isOwn = [this](const WorkspaceHandle& set) { return !set || std::ranges::count(sets, set) > 0; };
    return isOwn(analysis.subject.set) && isOwn(analysis.subject.second);
}

void Study::absorb(const Study& later) {
    for (const auto& reference : later.references)
        if (!referenceOf(reference.ablation))
            references.push_back(reference);
    for (const auto& result : later.results) {
        put(result->clone());
        result->present(*this);
    }
}

const NamedMask* Study::editOf(const HeadMask& mask) const {
    if (history.at(currentEdit).mask == mask)
        return &history[currentEdit];
    for (const auto* masks : {&namedMasks, &history})
        if (const auto found = std::ranges::find(*masks, mask, &NamedMask::mask); found != masks->end())
            return &*found;
    return nullptr;
}

const SavedReference* Study::referenceOf(const Ablation& ablation) const {
    const auto found = std::ranges::find(references, ablation, &SavedReference::ablation);
    return found == references.end() ? nullptr : &*found;
}

TextSet Study::referenceTexts(const Ablation& ablation) const {
    const auto* reference = referenceOf(ablation);
    return !reference       ? TextSet()
           : reference->set ? textsOf(infoOf(reference->set))
                            : TextSet{.files = {reference->file}};
}

} // namespace headscope
