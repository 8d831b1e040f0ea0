#include "engine/task/placecheck.h"

#include "engine/core/strings.h"
#include "engine/core/wording.h"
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
        if (count > 0)
            sentences.push_back(
                concat(spellCount(count), " of ", spellCount(std::ssize(sources)), " examples lack the position @",
                       place.spelling(),
                       place.isSpared ? ", so nothing is spared in them." : ", so it has no effect on them."));
    return join(sentences, " ");
}

} // namespace headscope
