#include "app/gui/state/trialplan.h"

#include "widgets/look.h"

#include <QObject>

namespace headscope {
namespace {

DecodingOptions decodingThatMatters(const TrialPlan& plan) {
    return plan.makesOutputs() ? plan.decoding : DecodingOptions();
}

} // namespace

int TrialPlan::examples() const {
    return isSample() ? sample : static_cast<int>(infoOf(workspace).examples.size());
}

bool TrialPlan::isSample() const {
    return sample > 0 && sample < std::ssize(infoOf(workspace).examples);
}

bool TrialPlan::makesOutputs() const {
    const auto& info = infoOf(workspace);
    return !info.task->decodes || !info.hasAnswers || metric == Metric::Bleu || metric == Metric::Chrf;
}

bool TrialPlan::hasSameConditions(const TrialPlan& other) const {
    return experiment == other.experiment && workspace == other.workspace && examples() == other.examples() &&
           base == other.base && decodingThatMatters(*this) == decodingThatMatters(other);
}

TrialsRequest TrialPlan::request() const {
    const auto& info = infoOf(workspace);
    const bool isSweep = experiment == Experiment::HeadOff;
    TrialsRequest request{.name = isSweep ? "Ablation sweep" : "All but one",
                          .baseline = base,
                          .metrics = makesOutputs() ? info.metricsAlongWith(metric) : std::vector{metric},
                          .decoding = decoding,
                          .examples = isSample() ? sample : 0};
    if (!sliceKey.empty())
        request.slices = slicesOf(info, sliceKey);
    request.masks.reserve(heads.size());
    for (const auto head : heads)
        request.masks.push_back(isSweep ? maskWithout(head, base) : maskKeepingOnly(head, info.layout, base));
    return request;
}

std::vector<HeadId> headsLeftOn(const HeadLayout& layout, const HeadMask& mask) {
    auto heads = layout.heads();
    std::erase_if(heads, [&mask](HeadId head) { return mask.isOff(head); });
    return heads;
}

QString changeTitle(Metric metric) {
    return QObject::tr("change in %1").arg(toQString(metricTitle(metric)));
}

QString describeExamples(const TrialPlan& plan) {
    const auto all = formatCount(std::ssize(infoOf(plan.workspace).examples));
    return plan.isSample() ? QObject::tr("sample of %1 in %2 examples").arg(formatCount(plan.sample), all)
                           : QObject::tr("all examples (%1)").arg(all);
}

QString describeConditions(const TrialPlan& plan) {
    const auto& info = infoOf(plan.workspace);
    auto text = QObject::tr("ablation: %1; against %2")
                    .arg(toQString(plan.base.ablation().description()),
                         plan.base.isEmpty() ? QObject::tr("the original model")
                                             : QObject::tr("a mask with %1").arg(describeMask(plan.base)));
    if (info.task->decodes && plan.makesOutputs())
        text += plan.decoding.beam > 1 ? QObject::tr("; beam %1").arg(plan.decoding.beam) : QObject::tr("; greedy");
    return text;
}

CsvTable withConditions(CsvTable table, const TrialPlan& plan) {
    const auto& info = infoOf(plan.workspace);
    const bool decodes = info.task->decodes && plan.makesOutputs();
    const CsvRow names{"base_mask", "ablation", "beam"};
    const CsvRow values{plan.base.spelling(info.layout), plan.base.ablation().description(),
                        decodes ? plan.decoding.beam : CsvCell()};
    for (auto& row : table) {
        const auto& more = &row == &table.front() ? names : values;
        row.insert(row.end(), more.begin(), more.end());
    }
    return table;
}

} // namespace headscope
