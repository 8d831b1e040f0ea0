// Records what each point of a real pruning curve makes of each example, for the simulation of budgets.

#include "engine/analyses/prune/prunejob.h"
#include "engine/model/runtime/runtime.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

#include <fstream>
#include <iostream>

namespace {

using namespace headscope;

/// One file of results.
struct MeasuredSet {
    const char* file;
    DataOptions data;
    /// So many leading examples are passed over, as some of them calibrate.
    int skipped = 0;
};

struct Recording {
    OpenRequest calibration;
    std::vector<MeasuredSet> sets;
    PruneRequest pruning;
};

std::vector<Recording> recordingsOf(const fs::path& data) {
    const auto news = [&data](const std::string& year, int limit) {
        const auto stem = (data / "wmt").string() + "/newstest" + year + ".en-de";
        return DataOptions{.path = stem + ".en", .references = {stem + ".de"}, .limit = limit};
    };
    const auto training = data / "sst2/train.first5000.tsv";
    return {{{"distilbert/distilbert-base-uncased-finetuned-sst-2-english", {.path = training, .limit = 800}},
             {{"distilbert-sst2-dev.txt", {data / "sst2/dev.tsv"}}, {"distilbert-sst2-train.txt", {training}, 2500}},
             {.share = 1, .step = 0.0625, .metrics = {Metric::Accuracy}}},
            {{"google-t5/t5-small", news("2014", 400), "translate English to German: "},
             {{"t5-newstest2013.txt", news("2013", 1500)}},
             {.share = 0.6, .step = 0.05, .metrics = {Metric::Bleu}}}};
}

/// A line with the heads removed and the number of examples, then one for each example.
void writePoint(std::ostream& file, Workspace& set, int skipped, const HeadMask& mask,
                const std::vector<Metric>& metrics) {
    PairedRuns runs(set, {.mask = mask, .run = runOptionsFor(metrics, {}, set)});
    while (!runs.isComplete())
        runs.advance({});
    file << mask.count() << ' ' << runs.done() - skipped << '\n';
    for (const auto& [index, pair] : runs.pairsByIndex()) {
        if (index < skipped)
            continue;
        if (set.info().task->classifies)
            file << pair.masked->labels.gold << ' ' << pair.masked->labels.predicted;
        else
            for (const char* gap = ""; const auto count : pair.masked->bleu.values)
                file << std::exchange(gap, " ") << count;
        file << '\n';
    }
}

void record(Recording recording, const fs::path& folder) {
    const ProgressCallback quiet = [](const Progress&) {};
    const auto calibration =
        std::make_shared<Workspace>(recording.calibration, Pace::Throughput, Cancellation(), quiet);
    std::vector<std::shared_ptr<Workspace>> sets;
    std::vector<std::ofstream> files;
    for (const auto& set : recording.sets) {
        sets.push_back(std::make_shared<Workspace>(*calibration, DataRequest{set.data, recording.calibration.prefix},
                                                   Pace::Throughput, Cancellation(), quiet));
        files.emplace_back(folder / set.file);
    }
    recording.pruning.evaluation = sets.front();
    const auto write = [&](const PruneUpdate& update) {
        for (std::size_t index = 0; update.point && index < sets.size(); ++index)
            writePoint(files[index], *sets[index], recording.sets[index].skipped, update.point->mask(),
                       recording.pruning.metrics);
    };
    const auto job = createPruneJob(calibration, recording.pruning, {write});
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
