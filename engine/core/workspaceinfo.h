#pragma once

#include "engine/core/cut.h"
#include "engine/core/example.h"
#include "engine/core/openrequest.h"
#include "engine/core/tasks/task.h"

namespace headscope {

/// What an open model and its test set are. It never changes.
struct WorkspaceInfo {
    OpenRequest request;
    std::filesystem::path folder;
    std::string family;
    Task task = classification();
    HeadLayout layout;
    std::string device;
    std::int64_t parameters = 0;
    /// The checkpoint's files, and their total size.
    std::vector<std::filesystem::path> files;
    std::int64_t bytes = 0;
    /// The user's files behind the test set: its shards, references and solved questions.
    std::vector<std::filesystem::path> dataFiles;
    std::vector<std::string> labels;
    std::vector<Example> examples;
    /// What the user should know: rows left out, inputs cut short, settings not applied.
    std::vector<std::string> notes;
    /// False for a classifier's data without labels, or a translator's without references.
    bool hasAnswers = true;
    /// The names of the data's columns besides its texts and references.
    std::vector<std::string> columns;
    /// Those of the notes that qualify every figure, so that a model card repeats them.
    std::vector<std::string> caveats;
    /// Set, and among the caveats, if all examples have one label.
    std::string oneClassWarning;
    /// The request's, or else the one that suits the references.
    BleuTokenizer bleuTokenizer = BleuTokenizer::Standard;
    /// The request's, or else the default for the checkpoint and the device.
    Precision precision = Precision::Fp32;
    /// Whether the model has one, and whether the examples go through it.
    bool hasChatTemplate = false;
    bool usesChatTemplate = false;
    LayerWidths widths;

    /// To the notes too.
    void addCaveat(const std::string& caveat) { notes.push_back(caveats.emplace_back(caveat)); }
    /// Whether each example is one of several choices, as a classifier's label is.
    bool picks() const { return task->hasChoices && !examples.empty() && examples.front().choices.size() > 1; }
    /// Whether the data is a table of prompt contrasts, or of minimal pairs.
    bool hasContrasts() const { return !examples.empty() && examples.front().contrast; }
    bool hasCorruptedPrompts() const { return hasContrasts() && examples.front().contrast->corrupted; }
    /// What is computed unless others are asked for, the main one first.
    std::vector<Metric> usualMetrics() const;
    /// That metric, then those of the usual ones that need no teacher-forced pass of their own.
    std::vector<Metric> metricsAlongWith(Metric chosen) const;
    /// Every metric that can be asked for, the main one first.
    std::vector<Metric> availableMetrics() const;
    /// False for the metrics of a model that writes, such as its loss, that need no search and so cost far less.
    bool makesOutputs(Metric metric) const { return !task->writes() || !hasAnswers || judgesWriting(metric); }
    /// Whether that metric needs a search.
    bool searchesFor(Metric metric) const { return task->writes() && makesOutputs(metric); }
    /// That metric if it can be asked for, or else the main one.
    Metric metricLike(Metric wanted) const;
};

/// The examples' mean tokens. What heads cost depends on the length, so savings and timings are for the data's own.
int typicalLength(const WorkspaceInfo& info);

} // namespace headscope
