#include "engine/report/verdict.h"

#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/prune/curves.h"
#include "engine/core/wording.h"
#include "engine/export/exporttext.h"

namespace headscope {
namespace {

bool isHeldOut(const ImpactAnalysis& impact, const Study& study) {
    const auto& [name, mask, known] = study.history.at(study.currentEdit);
    const auto origin = originAsEdited(known.get(), mask, infoOf(study.sets.front()));
    const auto& info = impact.subject.info();
    return overlapOf(info, origin.lookedAt + study.referenceTexts(mask.ablation())).isHeldOut() &&
           (impact.subject.leftOut > 0 || overlapOf(info, origin.usedFor(mask)).isHeldOut());
}

HtmlPage::Tile qualityTile(const Study& study, const HeadMask& mask) {
    auto impacts = study.all<ImpactAnalysis>();
    std::erase_if(impacts, [&](const ImpactAnalysis* impact) {
        return !impact->subject.mask.computesSameAs(mask) || impact->subject.decoding != study.decoding ||
               !impact->isComplete() || impact->evaluation->estimates.empty();
    });
    if (impacts.empty())
        return {"Quality", "Not measured"};
    const auto* best = std::ranges::max(impacts, {}, [&](const ImpactAnalysis* impact) {
        return std::tuple(isHeldOut(*impact, study), estimateOf(impact->evaluation->estimates, study.metric) != nullptr,
                          impact->subject.set == study.sets.front());
    });
    const auto& estimates = best->evaluation->estimates;
    const auto* chosen = estimateOf(estimates, study.metric);
    const auto& estimate = chosen ? *chosen : estimates.front();
    const auto title = std::string(metricTitle(estimate.metric));
    const auto examples = concat(spellCount(best->evaluation->done), " examples of ", dataName(best->subject.info()));
    if (mask.isEmpty())
        return {title, spellFigure(estimate.value, estimate.metric), concat("The original model, on ", examples, '.')};
    return {title + (isHeldOut(*best, study) ? ", held out" : ", not held out"),
            spellFigure(estimate.value, estimate.metric),
            concat("The original has ", spellFigure(estimate.baseline, estimate.metric), ' ', spellChange(estimate),
                   ", on ", examples, '.')};
}

HtmlPage::Tile speedTile(const Study& study, const HeadMask& mask, double fewerOperations) {
    if (mask.isEmpty())
        return {"Speed", "1.00×", "The original model."};
    const auto speed = timingOf(study, mask);
    if (!speed)
        return {"Speed", "Not timed", fmt::format("The original does {:.2f} times the arithmetic.", fewerOperations)};
    return {"Speed", fmt::format("{:.2f}×", speed->speedUp),
            fmt::format("Timed in turns with the original, on a batch of {} at {} tokens.", speed->batchSize,
                        speed->length)};
}

} // namespace

std::vector<HtmlPage::Tile> verdictTilesOf(const Study& study) {
    const auto& set = study.sets.front();
    const auto& mask = study.history.at(study.currentEdit).mask;
    const int length = typicalLength(infoOf(set));
    const auto whole = footprintOf(set, {}, length), left = footprintOf(set, mask, length);
    return {qualityTile(study, mask),
            speedTile(study, mask, whole.operations / left.operations),
            {"Size", spellBytes(left.fileBytes),
             mask.isEmpty() ? concat(spellCount(whole.parameters), " parameters.")
                            : concat("The original has ", spellBytes(whole.fileBytes),
                                     ". Cut out: ", spellCut(mask.cut(), infoOf(set)), '.')}};
}

} // namespace headscope
