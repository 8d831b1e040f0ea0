#include "engine/analyses/behaviours/behaviours.h"

#include "engine/analyses/behaviours/behaviourtests.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {

const BehaviourWords& wordsFor(Behaviour behaviour) {
    static constexpr std::array<BehaviourWords, allBehaviours.size()> words{
        {{"induction", "Induction", "Attention from a repeated token to the one after its earlier copy"},
         {"previous_token", "Previous token", "Attention to the token just before"},
         {"duplicate_token", "Duplicate token", "Attention from a repeated token to its earlier copy"},
         {"sink", "Sink", "Attention to the first position"},
         {"copying", "Copying", "The share of tokens whose own logit the head raises into the top five"},
         {"suppression", "Suppression", "The share of tokens whose own logit the head lowers into the bottom five"},
         {"retrieval", "Retrieval",
          "The share of a hidden answer's tokens that the head looks up as they are written"}}};
    return words.at(static_cast<std::size_t>(behaviour));
}

const AnalysisKind BehaviourAnalysis::description{
    .command = "behaviours",
    .title = "Behaviours",
    .summary = "Score each head for induction, previous and duplicate tokens, sinks, copying and retrieval",
    .question = "Which known behaviours does each head show?",
    .example = "--model openai-community/gpt2 --csv behaviours.csv",
    .key = "behaviours",
    .needs = {.data = Needs::Use::Optional}};

void BehaviourAnalysis::takeInputs(const Inputs& inputs) {
    if (inputs.off || inputs.ablation.kind != AblationKind::Zero)
        throw InputError("Behaviours are scored with all heads on. Leave out --off and --ablation.");
}

Steps BehaviourAnalysis::run(Context& context) {
    context.takeTurns();
    const auto& info = subject.info();
    const bool writesText = info.task->predictsNextToken;
    total = 2 + (writesText ? info.layout.layerCount(AttentionKind::Decoder) + retrievalTrials : 0);
    co_yield testRepetition(*this, context);
    if (writesText) {
        co_yield testCopying(*this, context);
        co_yield testRetrieval(*this, context);
    } else {
        notes.emplace_back("Copying, suppression and retrieval are defined only for causal language models.");
    }
    done = total;
}

CsvTable BehaviourAnalysis::table() const {
    CsvRow names;
    for (const auto behaviour : allBehaviours)
        names.emplace_back(wordsFor(behaviour).name);
    CsvTable table{headColumns(names)};
    for (const auto& [head, sink] : of(Behaviour::Sink).values()) {
        CsvRow values;
        for (const auto& own : scores)
            values.emplace_back(own.at(head));
        table.push_back(headRow(head, values));
    }
    return table;
}

std::vector<View> BehaviourAnalysis::views() const {
    std::vector<View> views;
    for (const auto behaviour : allBehaviours)
        if (const auto& words = wordsFor(behaviour); !of(behaviour).values().empty())
            views.push_back({concat(words.title, ": ", asciiLower(words.meaning)),
                             HeadMap{of(behaviour), subject.info().layout, {}, asciiLower(words.title)}, words.title});
    return views;
}

std::string BehaviourAnalysis::summary() const {
    Texts leaders;
    for (const auto behaviour : allBehaviours) {
        const auto& values = of(behaviour).values();
        const auto best = std::ranges::max_element(values, {}, [](const auto& entry) { return entry.second; });
        if (best != values.end() && best->second > 0)
            leaders.push_back(
                fmt::format("{} {} ({:.2f})", asciiLower(wordsFor(behaviour).title), best->first.name(), best->second));
    }
    return "Highest: " + join(leaders, ", ") +
           ".\nWith all heads on. These scores say what a head does, not whether the model needs it.";
}

std::vector<Caveat> BehaviourAnalysis::caveats() const {
    return {{join(notes, " ")}};
}

OrderedJson BehaviourAnalysis::json() const {
    OrderedJson json{{"notes", notes}};
    for (const auto behaviour : allBehaviours)
        json[wordsFor(behaviour).name] =
            of(behaviour).values().empty() ? OrderedJson() : toJson(of(behaviour), subject.info().layout);
    return json;
}

void BehaviourAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("notes", notes);
    for (const auto behaviour : allBehaviours)
        archive(wordsFor(behaviour).name, of(behaviour));
    done = total;
}

} // namespace headscope
