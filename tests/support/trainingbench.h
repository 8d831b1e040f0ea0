#pragma once

#include "engine/analyses/gates/gatelevels.h"
#include "engine/analyses/gates/gatesjob.h"
#include "engine/core/strings.h"
#include "tests/support/exportbench.h"

#include <random>

namespace headscope::test {

/// A table of word-by-word translations, which a tiny model learns in a second.
inline std::string toyTranslations(int rows, unsigned seed = 1) {
    const auto sources = split("one two three four five six seven eight nine ten", ' ');
    const auto targets = split("eins zwei drei vier funf sechs sieben acht neun zehn", ' ');
    std::mt19937 random(seed);
    std::string table = "text\ttarget\n";
    for (int row = 0; row < rows; ++row) {
        std::vector<std::string> source, target;
        for (auto words = 4 + random() % 3; words > 0; --words) {
            const auto word = random() % sources.size();
            source.push_back(sources[word]);
            target.push_back(targets[word]);
        }
        table += join(source, " ") + '\t' + join(target, " ") + '\n';
    }
    return table;
}

inline ScratchRequest toyRun(const Scratch& scratch, const std::string& folder, int steps) {
    return {.open = {.data = {.path = scratch.write("toy.tsv", toyTranslations(1000))}},
            .shape = {.width = 32, .feedForwardSize = 64, .layers = 1, .heads = 4, .vocabularySize = 60},
            .training = {.folder = scratch.path(folder),
                         .steps = steps,
                         .batchTokens = 400,
                         .learningRate = 0.01,
                         .decoding = {.maxNewTokens = 16}},
            .warmUpSteps = 50};
}

/// The options of `train` for the same run, but for its length and its folder.
inline QStringList toyOptions(const Scratch& scratch) {
    return QString("train --width 32 --feed-forward 64 --layers 1 --heads 4 --vocabulary-size 60 --batch-tokens 400 "
                   "--learning-rate 0.01 --warm-up 50 --max-new-tokens 16 --threads 1 --json --data")
               .split(' ')
           << scratch.write("toy.tsv", toyTranslations(1000)).c_str();
}

using NamedValues = std::map<std::string, std::vector<float>>;

/// Of a checkpoint in fp32.
inline NamedValues tensorsIn(const fs::path& folder) {
    NamedValues values;
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors()) {
        values[name].resize(tensor.bytes / sizeof(float));
        tensor.read(values[name].data());
    }
    return values;
}

/// A fixture with a short run of gates, measured by its loss.
struct GatesBench : ExportBench {
    explicit GatesBench(const QString& family) : ExportBench(family) {}

    /// In a new folder.
    GatesRequest request(GateMode mode, GateTarget target, int steps = 12) {
        return {.training = {.folder = scratch.path(concat("run", ++runs)),
                             .steps = steps,
                             .batchTokens = 200,
                             .metrics = {Metric::Loss},
                             .decoding = fixture.decoding},
                .mode = mode,
                .target = target,
                .heldOutExamples = 8};
    }
    GatesUpdate train(const GatesRequest& request) {
        return collect<GatesUpdate>(createGatesJob, workspace, request).back();
    }

    int runs = 0;
};

} // namespace headscope::test
