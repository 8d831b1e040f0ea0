#include "app/cli/figures.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

std::string tableRow(const Estimate& estimate, bool compares, std::size_t titleWidth) {
    const int decimals = metricDecimals(estimate.metric);
    auto row = fmt::format("{:<{}} {:>9.{}f}", metricTitle(estimate.metric), titleWidth, estimate.value, decimals);
    if (compares)
        row += fmt::format(" {:>9.{}f} {:>+9.{}f}", estimate.baseline, decimals, estimate.change(), decimals);
    if (estimate.interval)
        row += fmt::format(" {:>+10.{}f} to {:<+9.{}f}", estimate.interval->low, decimals, estimate.interval->high,
                           decimals);
    if (estimate.pValue)
        row += fmt::format("{:>9.2g}", *estimate.pValue);
    return row + '\n';
}

} // namespace

Json toJson(const HeadScores& scores, const HeadLayout& layout) {
    Json json;
    for (const auto layer : layout.layers())
        for (int head = 0; head < layout.headCount(layer); ++head)
            json[std::string(kindName(layer.kind))][layer.index][head] = valueOrNull(scores.at({layer, head}));
    return json;
}

std::string toTable(const HeadScores& scores, const HeadLayout& layout, const HeadMask& mask,
                    const std::map<HeadId, std::string>& marks) {
    const int markWidth = marks.empty() ? 0 : 2;
    auto text = fmt::format("{:<9}", "head");
    for (int head = 0; head < layout.widestLayer(); ++head)
        text += fmt::format("{:>8}{:{}}", head, "", markWidth);
    for (const auto layer : layout.layers()) {
        text += fmt::format("\n{:<9}", layer.name());
        for (HeadId head{layer}; head.index < layout.headCount(layer); ++head.index) {
            const auto score = scores.at(head);
            const char* reason = !layout.contains(head) ? "removed" : mask.isOff(head) ? "off" : "n/a";
            text += score ? fmt::format(" {:>7.{}f}", *score, *score <= -10 ? 3 : 4) : fmt::format("{:>8}", reason);
            text += fmt::format("{:{}}", marks.contains(head) ? marks.at(head) : "", markWidth);
        }
    }
    return text + '\n';
}

Json namesOf(const HeadMask& mask) {
    auto names = Json::array();
    for (const auto head : mask.offHeads())
        names.push_back(head.name());
    return names;
}

std::string intervalText(const Estimate& estimate) {
    const auto& interval = estimate.interval;
    return interval
               ? fmt::format("{0:+.{2}f} to {1:+.{2}f}", interval->low, interval->high, metricDecimals(estimate.metric))
               : "";
}

Json toJson(const Ablation& ablation) {
    Json json{{"kind", ablationName(ablation.kind)}};
    if (needsReference(ablation.kind))
        json.update({{"reference", ablation.reference}, {"examples", ablation.examples}, {"seed", ablation.seed}});
    return json;
}

void addEstimates(Json& json, const std::vector<Estimate>& estimates, bool compares) {
    json["metrics"] = Json::object();
    for (const auto& estimate : estimates) {
        const std::string name(metricName(estimate.metric));
        json["metrics"][name] = estimate.value;
        if (!compares)
            continue;
        json["baseline"][name] = estimate.baseline;
        json["delta"][name] = estimate.change();
        json["interval"][name] = estimate.interval ? Json{estimate.interval->low, estimate.interval->high} : Json();
        json["p_value"][name] = valueOrNull(estimate.pValue);
    }
}

std::string toTable(const std::vector<Estimate>& estimates, bool compares) {
    std::size_t titleWidth = 0;
    for (const auto& estimate : estimates)
        titleWidth = std::max(titleWidth, metricTitle(estimate.metric).size());
    std::string text;
    if (compares && !estimates.empty())
        text = fmt::format("{:>{}}{:>10}{:>10}{}\n", "masked", titleWidth + 10, "original", "change",
                           estimates.front().interval ? fmt::format("{:>19}{:>14}", "95% interval", "p") : "");
    for (const auto& estimate : estimates)
        text += tableRow(estimate, compares, titleWidth);
    return text;
}

std::string shortNumber(std::optional<double> number) {
    return number ? fmt::format("{:.3g}", *number) : "n/a";
}

std::string oneLine(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    return text;
}

} // namespace headscope::cli
