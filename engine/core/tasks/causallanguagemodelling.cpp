#include "engine/core/tasks/task.h"

namespace headscope {

Task causalLanguageModelling() {
    static const TaskKind kind{.name = "causal language modelling",
                               .modelName = "a causal language model",
                               .autoClass = "AutoModelForCausalLM",
                               .classEndings = {"ForCausalLM", "LMHeadModel", "CAUSAL_LM"},
                               .predictsNextToken = true,
                               .textColumns = classification()->textColumns,
                               .usualMetrics = {Metric::Perplexity, Metric::Loss}};
    return &kind;
}

Task multipleChoice() {
    static const auto kind = [] {
        auto own = *causalLanguageModelling();
        own.name = "multiple choice";
        own.hasChoices = true;
        own.usualMetrics = {Metric::Accuracy, Metric::AccuracyNorm};
        own.otherMetrics = {Metric::Loss};
        return own;
    }();
    return &kind;
}

Task minimalPairs() {
    static const auto kind = [] {
        auto own = *multipleChoice();
        own.name = "minimal pairs";
        own.usualMetrics = {Metric::Accuracy, Metric::LogitDifference};
        own.otherMetrics = {};
        return own;
    }();
    return &kind;
}

Task lastWord() {
    static const auto kind = [] {
        auto own = *multipleChoice();
        own.name = "last-word prediction";
        own.usualMetrics = {Metric::Accuracy, Metric::Perplexity, Metric::Loss};
        own.otherMetrics = {};
        return own;
    }();
    return &kind;
}

Task conversation() {
    static const auto kind = [] {
        auto own = *causalLanguageModelling();
        own.name = "conversation";
        own.hasMessages = true;
        own.joint = "\n";
        own.otherMetrics = {Metric::ExactMatch, Metric::Chrf};
        return own;
    }();
    return &kind;
}

Task completion() {
    static const auto kind = [] {
        auto own = *conversation();
        own.name = "completion";
        own.joint = " ";
        return own;
    }();
    return &kind;
}

} // namespace headscope
