#pragma once

#include "engine/core/evaluation.h"

#include <algorithm>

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
    /// One number for it, or one vector.
    bool scores = false;
    bool embeds = false;
    /// A label for each word.
    bool tags = false;
    /// A text, by a search over tokens.
    bool decodes = false;
    bool predictsNextToken = false;
    bool fillsMasks = false;

    // What its data holds.
    bool hasLabels = false;
    bool hasReferences = false;
    bool takesPairs = false;
    /// A text and what may follow it, of which one is right. If there is only one, every token of it must be the
    /// likeliest.
    bool hasChoices = false;
    /// A query and the passages to put in order.
    bool ranks = false;
    bool hasMessages = false;
    /// What stands between two messages for a model that has no chat template.
    std::string_view joint;
    /// The usual names of columns, in lower case and without separators, the likeliest first.
    std::vector<std::string> textColumns;
    std::vector<std::string> answerColumns;

    /// What is computed unless others are asked for, the main one first; and what else can be.
    std::vector<Metric> usualMetrics;
    std::vector<Metric> otherMetrics;
    /// Those that compare with the dense model.
    std::vector<Metric> denseMetrics{Metric::Agreement, Metric::Kl};

    /// As a language model does, whose data needs no answers.
    bool predictsOwnText() const { return predictsNextToken || fillsMasks; }
    /// Its outputs are no logits.
    bool makesNumbers() const { return scores || embeds; }
    /// It has one output for the whole input.
    bool pools() const { return classifies || makesNumbers(); }
    bool hasOwnLabels() const { return classifies || scores || tags; }
    /// Some of its metrics need a text that it writes token by token.
    bool writes() const { return decodes || hasMessages; }
};

using Task = const TaskKind*;

// What a checkpoint is for. Each is defined in the file of its name.
Task classification();
Task translation();
Task causalLanguageModelling();
Task maskedLanguageModelling();
Task regression();
Task embedding();
Task tagging();

inline std::vector<Task> allTasks() {
    return {classification(), translation(), causalLanguageModelling(), maskedLanguageModelling(), regression(),
            tagging(),        embedding()};
}

/// The one among those from which the task derives.
inline Task modelTaskOf(Task task) {
    const auto tasks = allTasks();
    return *std::ranges::find(tasks, task->modelName, &TaskKind::modelName);
}

// What a test set can make of those. Each is defined beside the kind whose traits it starts from.
Task multipleChoice();
Task minimalPairs();
Task lastWord();
Task conversation();
Task completion();
Task ranking();
Task rankingByCosine();

} // namespace headscope
