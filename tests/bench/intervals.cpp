// Counts how often a running estimate's interval contains the final figure, over heads and orders of the examples.

#include "engine/core/shuffle.h"
#include "engine/model/runtime/runtime.h"
#include "engine/probe/trials.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"
#include "tests/bench/workloads.h"

#include <iostream>

namespace {

using namespace headscope;
using Pairs = std::vector<OutcomePair>;

constexpr int ordersPerMask = 40;
constexpr double growthPerStage = 1.5;

struct Tally {
    int contained = 0;
    int trials = 0;
};

/// By metric and by the number of examples seen.
using Tallies = std::map<Metric, std::map<int, Tally>>;

/// A head of each layer alone, then as many random masks of a tenth of all heads.
std::vector<HeadMask> masksFor(const HeadLayout& layout, std::uint64_t seed) {
    std::vector<HeadMask> masks;
    for (const auto layer : layout.layers())
        masks.push_back(maskWithout({layer, shuffledIndices(layout.headCount(layer), seed + masks.size()).front()}));
    HeadMask tenth;
    for (const auto heads = layout.heads(); const auto head : std::span(heads).first(heads.size() / 10))
        tenth.setOff(head);
    std::ranges::copy(randomMasksLike(tenth, layout, 6, seed), std::back_inserter(masks));
    return masks;
}

void tally(Tallies& tallies, Metric metric, const Pairs& pairs, std::uint64_t seed) {
    const auto total = static_cast<int>(pairs.size());
    const double change = measure(metric, pairs).change();
    Pairs seen;
    for (int due = fewestExamplesForInterval; const int index : shuffledIndices(total, seed)) {
        seen.push_back(pairs[index]);
        if (std::ssize(seen) < due || due == total)
            continue;
        const auto interval = *compare(metric, seen, pairs.size()).interval;
        auto& [contained, trials] = tallies[metric][due];
        contained += interval.low <= change && change <= interval.high ? 1 : 0;
        ++trials;
        due = static_cast<int>(due * growthPerStage);
    }
}

void measureCoverage(const bench::Workload& workload, std::uint64_t seed) {
    Workspace workspace(workload.request, Pace::Throughput, {}, [](const Progress&) {});
    const auto metrics = workspace.info().availableMetrics();
    Tallies tallies;
    for (const auto& mask : masksFor(workspace.info().layout, seed)) {
        workspace.streams().focusOn(Variant(workspace.model(), mask), Variant(workspace.model()));
        PairedRuns runs(workspace, {.mask = mask, .run = runOptionsFor(metrics, {}, workspace)});
        while (!runs.isComplete())
            runs.advance({});
        Pairs pairs;
        for (const auto& [index, pair] : runs.pairsByIndex())
            pairs.push_back(pair);
        for (int order = 0; order < ordersPerMask; ++order, ++seed)
            for (const auto metric : metrics)
                tally(tallies, metric, pairs, seed);
    }
    for (const auto& [metric, stages] : tallies) {
        std::cout << workload.name << ", " << metricTitle(metric) << ", " << stages.begin()->second.trials << " trials";
        for (std::cout.precision(3); const auto& [examples, tally] : stages)
            std::cout << "; " << examples << ": " << 100.0 * tally.contained / tally.trials << '%';
        std::cout << '\n' << std::flush;
    }
}

} // namespace

/// headscope-interval-bench [FOLDER [SEED]], where the folder holds sst2/ and wmt/.
int main(int argc, char** argv) {
    try {
        configureRuntime(0);
        for (const auto& workload : bench::workloadsOf(argc, argv))
            measureCoverage(workload, argc > 2 ? std::stoull(argv[2]) : 0);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
