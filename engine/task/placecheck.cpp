#include "engine/task/placecheck.h"

#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/task/workspace.h"
#include "engine/text/placefinder.h"

namespace headscope {

std::string checkPlaces(const std::vector<const Encoding*>& sources, const HeadMask& mask, const Tokenizer& tokenizer) {
    std::map<Place, int> lacking;
    for (const auto& [head, places] : mask.places())
        for (const auto& place : places)
            lacking[place] = 0;
    if (lacking.empty())
        return {};
    for (const auto* source : sources)
        for (PlaceFinder finder(tokenizer, promptOf(*source)); auto& [place, count] : lacking)
            count += finder.positionsOf(place).empty() ? 1 : 0;
    std::vector<std::string> sentences;
    for (const auto& [place, count] : lacking)
        if (count > 0 && sources.size() == 1)
            sentences.push_back(concat("The text lacks the position @", place.spelling(), '.'));
        else if (count > 0)
            sentences.push_back(
                concat(spellCount(count), " of ", spellCount(std::ssize(sources)), " examples lack the position @",
                       place.spelling(),
                       place.isSpared ? ", so nothing is spared in them." : ", so it has no effect on them."));
    return join(sentences, " ");
}

std::string checkPlaces(const Workspace& workspace, const HeadMask& mask) {
    if (mask.places().empty())
        return {};
    std::vector<const Encoding*> sources;
    for (const auto& example : workspace.corpus())
        sources.push_back(&example.source);
    const auto endsText = [](const auto& entry) { return entry.second.contains({Place::Kind::Index, -1}); };
    const bool isIdle = workspace.info().task->predictsNextToken && !sources.empty() && !sources.front()->prompt &&
                        std::ranges::any_of(mask.places(), endsText);
    return trimmed(
        checkPlaces(sources, mask, workspace.encoder().tokenizer()) +
        (isIdle ? " Nothing is scored after a whole text's last token, so @-1 has no effect. Use @-2." : ""));
}

} // namespace headscope
