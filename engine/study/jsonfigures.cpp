#include "engine/study/jsonfigures.h"

namespace headscope {

OrderedJson toJson(const HeadScores& scores, const HeadLayout& layout) {
    OrderedJson json;
    for (const auto layer : layout.layers())
        for (int head = 0; head < layout.headCount(layer); ++head)
            json[std::string(kindName(layer.kind))][layer.index][head] = valueOrNull(scores.at({layer, head}));
    return json;
}

OrderedJson toJson(const Ablation& ablation) {
    OrderedJson json{{"kind", ablationName(ablation.kind)}};
    if (needsReference(ablation.kind))
        json.update({{"reference", ablation.reference}, {"examples", ablation.examples}, {"seed", ablation.seed}});
    return json;
}

OrderedJson namesOf(const HeadMask& mask) {
    auto names = OrderedJson::array();
    for (const auto head : mask.offHeads())
        names.push_back(mask.nameOf(head));
    return names;
}

void addEstimates(OrderedJson& json, const std::vector<Estimate>& estimates, bool compares) {
    json["metrics"] = OrderedJson::object();
    for (const auto& estimate : estimates) {
        const std::string name(metricName(estimate.metric));
        json["metrics"][name] = estimate.value;
        if (!compares)
            continue;
        json["baseline"][name] = estimate.baseline;
        json["delta"][name] = estimate.change();
        json["interval"][name] =
            estimate.interval ? OrderedJson{estimate.interval->low, estimate.interval->high} : OrderedJson();
        json["p_value"][name] = valueOrNull(estimate.pValue);
    }
}

} // namespace headscope
