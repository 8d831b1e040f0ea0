#pragma once

#include "engine/analyses/evaluate/evaluate.h"
#include "engine/study/context.h"
#include "engine/study/study.h"
#include "tests/support/fixture.h"

namespace headscope::test {

/// Answers of one token, and corrupted prompts that end as the clean ones do. `gap` stands for a masked model's answer.
inline fs::path swappedContrasts(const Scratch& scratch, const std::string& gap = {}, bool isReversed = false) {
    std::string table = isReversed ? "corrupted\tprompt\tright\twrong\n" : "prompt\tcorrupted\tright\twrong\n";
    for (const auto& [prompt, corrupted] :
         {std::pair{"We saw the man and a dog in", "We saw the dog and a man in"},
          {"She gave my book to her at", "She gave her book to my at"},
          {"It is cold but not wet in", "It is wet but not cold in"},
          {"They say we saw a dog and the man at", "They say we saw a man and the dog at"}})
        table += concat(prompt, gap, '\t', corrupted, gap, "\tthe\ta\n");
    return scratch.write(isReversed ? "reversed.tsv" : "swapped.tsv", table);
}

/// A fixture on the engine, which answers questions given as a command's options.
struct CircuitBench {
    /// A language model gets those contrasts, and any other its own test set.
    explicit CircuitBench(const QString& family) {
        const auto request = Fixture(family).request;
        set = engine.open(request);
        const auto task = infoOf(set).task;
        gap = !task->fillsMasks                                            ? ""
              : family.startsWith("roberta") || family.startsWith("mpnet") ? " <mask>"
                                                                           : " [MASK]";
        if (task->predictsOwnText())
            set = engine.open({request.model, {swappedContrasts(scratch, gap)}});
    }

    HeadMask mask(const std::string& off, AblationKind kind = AblationKind::Patch) const {
        auto parsed = maskOf(set, off);
        parsed.setAblation({kind});
        return parsed;
    }

    template <typename Wanted>
    Wanted ask(const std::map<std::string, std::string>& options = {}, const HeadMask& mask = {},
               const Study& known = {}) {
        Wanted question;
        question.subject = {set, mask};
        for (const auto& [name, value] : options)
            question.boundFields().set({{name, {value}}});
        question.prepare();
        question.resume(known);
        return *as<Wanted>(
            *engine.collect<std::shared_ptr<Analysis>>(&Session::run, std::cref<Analysis>(question), Companions())
                 .back());
    }

    /// By the ordinary evaluation, which shares no code with the circuit's passes but the blocks.
    double logitDifference(const HeadMask& mask = {}) {
        return ask<ImpactAnalysis>({{"--metrics", "logit_difference"}}, mask).evaluation->estimates.front().value;
    }

    const HeadLayout& layout() const { return infoOf(set).layout; }

    Scratch scratch;
    BlockingSession engine;
    std::string gap;
    WorkspaceHandle set;
};

} // namespace headscope::test
