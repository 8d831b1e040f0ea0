#pragma once

#include "engine/core/evaluation.h"

namespace headscope {

/// A kind of task. Code asks for its traits, so only families and defaults name a kind.
struct TaskKind {
    /// As in "causal language modelling", and "a causal language model".
    std::string_view name;
    std::string_view modelName;
    /// Its loader in Transformers.
    std::string_view autoClass;
    /// What the names of its classes end in, the usual one first, and an adapter's task_type.
    std::vector<std::string> classEndings;

    // What the model makes.
    /// One label for the whole input.
    bool classifies = false;
    /// A text, by a search over tokens.
    bool decodes = false;
    bool predictsNextToken = false;
    bool fillsMasks = false;
    /// Over the output for one example.
    std::string_view outputTitle;

    // What its data holds.
    bool hasLabels = false;
    bool hasReferences = false;
    bool takesPairs = false;
    /// The usual names of columns, in lower case and without separators, the likeliest first.
    std::vector<std::string> textColumns;
    std::vector<std::string> answerColumns;

    /// What is computed unless others are asked for, the main one first; and what else can be.
    std::vector<Metric> usualMetrics;
    std::vector<Metric> otherMetrics;

    /// As a language model does, whose data needs no answers.
    bool predictsOwnText() const { return predictsNextToken || fillsMasks; }
};

using Task = const TaskKind*;

// Each is defined in the file of its name.
Task classification();
Task translation();
Task causalLanguageModelling();
Task maskedLanguageModelling();

inline std::vector<Task> allTasks() {
    return {classification(), translation(), causalLanguageModelling(), maskedLanguageModelling()};
}

} // namespace headscope
