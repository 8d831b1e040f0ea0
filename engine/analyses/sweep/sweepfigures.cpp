#include "engine/analyses/sweep/sweep.h"
#include "engine/core/headline.h"
#include "engine/core/wording.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {

std::vector<std::pair<std::optional<int>, Slice>> SweepAnalysis::parts() const {
    std::vector<std::pair<std::optional<int>, Slice>> parts(1);
    for (int index = 0; auto& slice : slicesOf(subject.info(), sliceKey))
        parts.emplace_back(index++, std::move(slice));
    return parts;
}

std::string SweepAnalysis::basis() const {
    return spellSample(examples(), std::ssize(subject.info().examples));
}

std::string SweepAnalysis::conditions() const {
    return concat("ablation: ", subject.mask.ablation().description(), "; against ",
                  subject.mask.isEmpty() ? "the original model" : "a mask with " + spellMask(subject.mask),
                  searches() ? "; " + spellSearch(subject.decoding.beam) : "");
}

CsvTable SweepAnalysis::withConditions(CsvTable table) const {
    const auto& info = subject.info();
    const CsvRow values{examples() < std::ssize(info.examples) ? sample : CsvCell(), subject.mask.spelling(info.layout),
                        subject.mask.ablation().description(), searches() ? subject.decoding.beam : CsvCell()};
    for (auto& row : table)
        row = row + (&row == table.data() ? CsvRow{"sample", "base_mask", "ablation", "beam"} : values);
    return table;
}

std::string SweepAnalysis::significance(Metric metric, std::optional<int> slice, std::string_view rawMark,
                                        std::string_view correctedMark) const {
    const auto [changes, raw, corrected] = summariseSweep(estimates(metric, slice), static_cast<int>(extent().total));
    if (changes.values().empty())
        return "This slice has nothing to measure in these examples.";
    if (comparesWithDense(metric))
        return "Agreement and KL have no p-values: any change differs from the original.";
    if (raw.values().empty())
        return concat("No p-values: they need at least ", fewestExamplesForInterval, " examples.");
    return fmt::format("p < {}: {} of {} heads{}\nAfter Benjamini-Hochberg: {}{}", significanceLevel,
                       countSignificant(raw), raw.values().size(), rawMark, countSignificant(corrected), correctedMark);
}

CsvTable SweepAnalysis::table() const {
    const auto withSlice = [this](const CsvCell& slice) { return sliceKey.empty() ? CsvRow() : CsvRow{slice}; };
    auto header = withSlice("slice");
    for (const auto metric : metrics)
        for (const auto* figure : {"delta_", "p_", "corrected_p_"})
            header.emplace_back(concat(figure, metricName(metric)));
    CsvTable table{headColumns(header + CsvRow{"interval_low", "interval_high"})};
    const auto tried = triedHeads();
    for (const auto& [index, slice] : parts()) {
        std::vector<SweepSummary> summaries;
        summaries.reserve(metrics.size());
        for (const auto metric : metrics)
            summaries.push_back(summariseSweep(estimates(metric, index), static_cast<int>(tried.size())));
        const auto first = estimates(metrics.front(), index);
        for (const auto head : tried) {
            if (!trials.contains(head))
                continue;
            auto row = headRow(head, withSlice(slice.name));
            for (const auto& [changes, raw, corrected] : summaries)
                row = row + CsvRow{changes.at(head), raw.at(head), corrected.at(head)};
            const auto interval = first.contains(head) ? first.at(head).interval : std::nullopt;
            table.push_back(row + (interval ? CsvRow{interval->low, interval->high} : CsvRow(2)));
        }
    }
    return withConditions(std::move(table));
}

View SweepAnalysis::survivorView(bool onlyTheBest) const {
    EstimateRows survivors{"survivor"};
    const auto all = estimates(metrics.front());
    const auto best = bestSurvivors(all);
    for (const auto& [head, estimate] : all)
        if (!onlyTheBest || best.at(head.layer) == head)
            survivors.rows.push_back({head.name(), examples(), estimate});
    return {concat("All but one: ", metricTitle(metrics.front()), " on ", dataName(subject.info())), survivors};
}

std::vector<View> SweepAnalysis::views() const {
    std::vector<View> views;
    if (trials.empty())
        return views;
    // Named heads may be survivors that another set chose, and this set must not choose among those.
    if (experiment == Experiment::SoleSurvivor)
        return {survivorView(heads.empty())};
    for (const auto& [index, slice] : parts()) {
        for (const auto metric : metrics) {
            const auto all = estimates(metric, index);
            const auto [changes, raw, corrected] = summariseSweep(all, static_cast<int>(extent().total));
            HeadMap map{changes, subject.info().layout, subject.mask, concat("change in ", metricTitle(metric)), true};
            for (const auto& [head, pValue] : raw.values())
                if (pValue < significanceLevel)
                    map.marks[head] = corrected.at(head) < significanceLevel ? "**" : "*";
            views.push_back({concat("Each head off alone: ", map.scale,
                                    all.empty() ? "" : " from " + spellFigure(all.begin()->second.baseline, metric),
                                    index ? fmt::format(", {} (examples: {})", slice.name, slice.examples.size()) : ""),
                             map});
        }
    }
    return views;
}

std::string SweepAnalysis::summary() const {
    if (estimatedSeconds)
        return concat("Heads: ", extent().total, "; about ", spellDuration(*estimatedSeconds));
    const auto counts =
        experiment == Experiment::HeadOff ? significance(metrics.front(), {}, " (* or **)", " (**)") + '\n' : "";
    return concat(counts, "On ", basis(), " of ", dataName(subject.info()), "; ", conditions(), '.');
}

std::vector<Caveat> SweepAnalysis::caveats() const {
    std::vector<Caveat> caveats;
    if (experiment == Experiment::SoleSurvivor)
        caveats.push_back({"These figures flatter survivors that were chosen on any of the same examples."});
    if (!trials.empty() && examples() < fewestExamplesForInterval)
        caveats.push_back({concat("p-values need at least ", fewestExamplesForInterval, " examples.")});
    return caveats;
}

OrderedJson SweepAnalysis::json() const {
    if (estimatedSeconds)
        return {{"score", "ablation"}, {"heads", extent().total}, {"estimated_seconds", *estimatedSeconds}};
    const auto& layout = subject.info().layout;
    OrderedJson json{{"score", "ablation"}, {"examples", examples()}, {"ablation", toJson(subject.mask.ablation())}};
    for (const auto& [index, slice] : parts()) {
        auto& part =
            index ? json["slices"].emplace_back(OrderedJson{{"name", slice.name}, {"examples", slice.examples.size()}})
                  : json;
        for (const auto metric : metrics) {
            const auto all = estimates(metric, index);
            const auto [changes, raw, corrected] = summariseSweep(all);
            const OrderedJson counts{{"level", significanceLevel},
                                     {"heads", raw.values().size()},
                                     {"raw", countSignificant(raw)},
                                     {"corrected", countSignificant(corrected)}};
            (metric == metrics.front() ? part : part["other_metrics"].emplace_back())
                .update({{"metric", metricName(metric)},
                         {"baseline", all.empty() ? OrderedJson() : OrderedJson(all.begin()->second.baseline)},
                         {"scores", toJson(changes, layout)},
                         {"p_values", toJson(raw, layout)},
                         {"corrected_p_values", toJson(corrected, layout)},
                         {"significant", raw.values().empty() ? OrderedJson() : counts}});
        }
    }
    return json;
}

} // namespace headscope
