#include "engine/analyses/allbutone/allbutone.h"

#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"
#include "engine/study/study.h"

namespace headscope {

const AnalysisKind AllButOneAnalysis::description{
    .command = "all-but-one",
    .title = "All but one",
    .summary = "Find each layer's best sole survivor, and its cost",
    .example = "--model my-classifier --data train.tsv --limit 1000 --eval-data dev.tsv",
    .needs = {.secondSet = true, .decoding = true, .trials = true}};

void AllButOneAnalysis::fields(Fields& fields) {
    fields.metrics("--metric", metrics, "What to measure (default: the task's main one)");
    fields.metrics("--choose-by", choiceMetrics, "Another metric for the choice on --data, such as the cheaper loss");
    fields.heads("--heads", choice.heads, "Try only these survivors");
    fields.count("--sample", choice.sample, "Choose on a seeded sample of N examples of --data");
}

void AllButOneAnalysis::prepare() {
    if (metrics.size() > 1 || choiceMetrics.size() > 1)
        throw InputError("--metric takes one metric here, and so does --choose-by.");
    if (!choiceMetrics.empty() && !subject.second)
        throw InputError("--choose-by needs a second set to test on (--eval-data). With one set, use --metric.");
    choice.experiment = Experiment::SoleSurvivor;
    choice.subject = {subject.set, subject.mask, subject.decoding};
    choice.metrics = choiceMetrics.empty() ? metrics : choiceMetrics;
    choice.prepare();
    if (subject.second)
        requireMetric(subject.second, testMetric());
}

Metric AllButOneAnalysis::testMetric() const {
    return (metrics.empty() ? infoOf(subject.second).usualMetrics() : metrics).front();
}

std::vector<HeadId> AllButOneAnalysis::survivors() const {
    std::vector<HeadId> heads;
    for (const auto& [layer, head] : bestSurvivors(choice.estimates(choice.metrics.front())))
        heads.push_back(head);
    return heads;
}

void AllButOneAnalysis::planTest() {
    if (test || !subject.second || !choice.isComplete())
        return;
    const auto heads = survivors();
    test.emplace();
    test->subject = {subject.second, subject.mask, subject.decoding};
    test->experiment = Experiment::SoleSurvivor;
    test->name = "Testing the survivors";
    test->metrics = {testMetric()};
    test->addsFreeMetrics = choice.addsFreeMetrics;
    test->heads = {heads.begin(), heads.end()};
}

Steps AllButOneAnalysis::run(Context& context) {
    choice.subject.mask = subject.mask;
    co_yield context.include(choice);
    planTest();
    if (test)
        co_yield context.include(*test);
}

void AllButOneAnalysis::resume(const Study& study) {
    m_referenceTexts = study.referenceTexts(subject.mask.ablation());
    choice.resume(study);
    planTest();
    if (test)
        test->resume(study);
}

bool AllButOneAnalysis::answers(const Analysis& asked) const {
    return subject.second == asked.subject.second && metrics == same(asked).metrics &&
           choice.answers(same(asked).choice);
}

Extent AllButOneAnalysis::extent() const {
    const auto [done, total, unit] = test ? test->extent() : choice.extent();
    return {done, total, test ? "survivors tested on the other set" : "heads tried"};
}

bool AllButOneAnalysis::isHeldOut() const {
    return subject.second && overlapOf(infoOf(subject.second), textsOf(subject.info()) + m_referenceTexts).isHeldOut();
}

CsvTable AllButOneAnalysis::table() const {
    CsvTable table{withEstimateColumns(headColumns({"data", "is_best"}))};
    const auto best = survivors();
    for (const auto& [head, estimate] : choice.estimates(choice.metrics.front()))
        table.push_back(withEstimate(headRow(head, {"choice", std::ranges::count(best, head)}), estimate));
    table = choice.withConditions(std::move(table));
    if (!test)
        return table;
    CsvTable tested(1);
    const auto* data = isHeldOut() ? "held-out" : "second";
    for (const auto& [head, estimate] : test->estimates(testMetric()))
        tested.push_back(withEstimate(headRow(head, {data, 1}), estimate));
    std::ranges::copy(test->withConditions(tested) | std::views::drop(1), std::back_inserter(table));
    return table;
}

std::vector<View> AllButOneAnalysis::views() const {
    std::vector views{choice.survivorView(true)};
    if (test)
        views.emplace_back(test->survivorView(false)).title += isHeldOut() ? ", held out" : ", not held out";
    return views;
}

std::string AllButOneAnalysis::summary() const {
    return concat("Chosen by ", metricTitle(choice.metrics.front()), " on ", choice.basis(), "; ", choice.conditions(),
                  '.');
}

std::vector<Caveat> AllButOneAnalysis::caveats() const {
    if (!subject.second)
        return {{"Survivors are chosen and measured on the same examples, which flatters them. Add --eval-data."}};
    return {{heldOutWarning(infoOf(subject.second), subject.info(), m_referenceTexts), true}};
}

OrderedJson AllButOneAnalysis::json() const {
    const auto chosen = choice.estimates(choice.metrics.front());
    OrderedJson json{{"examples", choice.examples()},
                     {"metric", metricName(choice.metrics.front())},
                     {"ablation", toJson(subject.mask.ablation())},
                     {"scores", toJson(summariseSweep(chosen).changes, subject.info().layout)}};
    if (test)
        json.update({{"held_out_examples", test->examples()}, {"is_held_out", isHeldOut()}});
    for (const auto head : survivors()) {
        auto& layer = json["layers"].emplace_back(OrderedJson{{"layer", head.layer.name()}, {"head", head.name()}});
        addEstimates(layer, {chosen.at(head)});
        if (test)
            addEstimates(layer["held_out"], {test->estimates(testMetric()).at(head)});
    }
    return json;
}

} // namespace headscope
