// Records what each point of a real pruning curve makes of each example, for the simulation of budgets.

#include "engine/model/runtime.h"
#include "engine/prune/prunejob.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

#include <fstream>
#include <iostream>

namespace {

using namespace headscope;

struct Recording {
    const char* file;
    OpenRequest calibration;
    DataOptions measured;
    PruneRequest pruning;
};

std::vector<Recording> recordingsOf(const fs::path& data) {
    const auto news = [&data](const std::string& year, int limit) {
        const auto stem = (data / "wmt").string() + "/newstest" + year + ".en-de";
        return DataOptions{.path = stem + ".en", .references = {stem + ".de"}, .limit = limit};
    };
    return {{"distilbert-sst2.txt",
             {"distilbert/distilbert-base-uncased-finetuned-sst-2-english",
              {.path = data / "sst2/train.first5000.tsv", .limit = 800}},
             {data / "sst2/dev.tsv"},
             {.share = 1, .step = 0.0625, .metrics = {Metric::Accuracy, Metric::Kl}}},
            {"t5-newstest.txt",
             {"google-t5/t5-small", news("2014", 400), "translate English to German: "},
             news("2013", 1500),
             {.share = 0.6, .step = 0.05, .metrics = {Metric::Bleu}}}};
}

/// A line for the point, then one for each example.
void writePoint(std::ostream& file, Workspace& set, const HeadMask& mask, const std::vector<Metric>& metrics) {
    PairedRuns runs(set, {.mask = mask, .run = runOptionsFor(metrics, {}, set)});
    while (!runs.isComplete())
        runs.advance({});
    file << mask.count() << ' ' << runs.done() << '\n';
    for (const auto& [index, pair] : runs.pairsByIndex()) {
        const auto& outcome = *pair.masked;
        if (set.info().task == Task::Classification)
            file << outcome.labels.gold << ' ' << outcome.labels.predicted << ' ' << outcome.loss << ' '
                 << outcome.divergence;
        else
            for (const char* gap = ""; const auto count : outcome.bleu.values)
                file << std::exchange(gap, " ") << count;
        file << '\n';
    }
    file.flush();
}

void record(Recording recording, const fs::path& folder) {
    const ProgressCallback quiet = [](const Progress&) {};
    const auto calibration = std::make_shared<Workspace>(recording.calibration, Pace::Throughput, Cancellation(), quiet);
    auto& pruning = recording.pruning;
    pruning.evaluation = std::make_shared<Workspace>(
        *calibration, DataRequest{recording.measured, recording.calibration.prefix}, Pace::Throughput, Cancellation(),
        quiet);
    std::ofstream file(folder / recording.file);
    file.precision(3);
    const auto write = [&](const PruneUpdate& update) {
        if (update.point)
            writePoint(file, *pruning.evaluation, update.point->mask(), pruning.metrics);
    };
    const auto job = createPruneJob(calibration, pruning, {write});
    while (job->step({}) == Job::State::Running) {
    }
}

} // namespace

/// headscope-record-curves DATA FOLDER, where DATA holds sst2/ and wmt/.
int main(int argc, char** argv) {
    try {
        if (argc != 3)
            throw std::invalid_argument("Usage: headscope-record-curves DATA FOLDER");
        configureRuntime(0);
        for (const auto& recording : recordingsOf(argv[1]))
            record(recording, argv[2]);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
