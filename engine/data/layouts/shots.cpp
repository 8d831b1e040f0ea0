#include "engine/data/layouts/shots.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <map>
#include <set>

namespace headscope {

void addShots(std::vector<Example>& questions, const std::vector<Example>* solved, int count) {
    struct Shots {
        std::vector<Message> turns;
        int count = 0;
    };
    std::map<std::string, Shots> byDescription;
    std::set<std::pair<std::string, std::vector<std::string>>> givenAway;
    const auto shotsFor = [&](const Example& question) -> Shots& {
        return byDescription[question.preamble.empty() ? "" : question.preamble.front().content];
    };
    const auto take = [&](const Example& question) {
        auto& shots = shotsFor(question);
        if (shots.count == count)
            return false;
        shots.turns.push_back({"user", question.text});
        shots.turns.push_back({"assistant", question.choices[question.answer]});
        ++shots.count;
        givenAway.emplace(question.text, question.choices);
        return true;
    };
    if (solved)
        std::ranges::for_each(*solved, take);
    std::vector<Example> scored;
    for (auto& question : questions) {
        if (givenAway.contains({question.text, question.choices}) || (!solved && take(question)))
            continue;
        const auto& shots = shotsFor(question);
        if (shots.count < count)
            throw InputError("--shots-from has only ", shots.count, " solved questions",
                             question.preamble.empty() ? "" : " of the same subject", ", not ", count,
                             ". Ask for fewer (--shots).");
        question.preamble.insert(question.preamble.end(), shots.turns.begin(), shots.turns.end());
        scored.push_back(std::move(question));
    }
    if (scored.empty())
        throw InputError("The solved questions leave none to score. Ask for fewer (--shots), or take them from another "
                         "file (--shots-from).");
    questions = std::move(scored);
}

} // namespace headscope
