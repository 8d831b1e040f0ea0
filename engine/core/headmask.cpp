#include "engine/core/headmask.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

std::string describe(const HeadLayout& layout) {
    std::vector<std::string> ranges;
    for (const auto kind : attentionKinds) {
        if (const int layers = layout.layerCount(kind)) {
            const LayerId last{kind, layers - 1};
            ranges.push_back(concat(kindName(kind), ".0.0 to ", HeadId{last, layout.headCount(last) - 1}.name()));
        }
    }
    const auto removed = layout.removedHeads().size();
    return join(ranges, ", ") + (removed > 0 ? concat(", less ", removed, " that were pruned from it") : "");
}

bool matches(const std::string& pattern, int index) {
    return pattern == "*" || parseInteger(pattern) == index;
}

std::vector<HeadId> headsNamed(const std::string& name, const HeadLayout& layout) {
    auto parts = split(asciiLower(name), '.');
    // A last star stands for all that follows it.
    if (parts.size() < 3 && parts.back() == "*")
        parts.resize(3, "*");
    const auto isIndex = [](const std::string& part) { return part == "*" || parseInteger(part).has_value(); };
    const auto namesKind = [&parts](AttentionKind kind) { return parts[0] == "*" || parts[0] == kindName(kind); };
    if (parts.size() != 3 || std::ranges::none_of(attentionKinds, namesKind) || !isIndex(parts[1]) ||
        !isIndex(parts[2])) {
        throw InputError("'", excerpt(name), "' is not a head name. Write kind.layer.head, as in enc.0.3 or ",
                         "enc.2.*; this model has ", describe(layout), ".");
    }
    auto heads = layout.heads();
    std::erase_if(heads, [&](HeadId head) {
        return !namesKind(head.layer.kind) || !matches(parts[1], head.layer.index) || !matches(parts[2], head.index);
    });
    if (heads.empty())
        throw InputError("This model has no head ", name, ". Its heads are ", describe(layout), ".");
    return heads;
}

} // namespace

HeadMask HeadMask::parse(std::string_view text, const HeadLayout& layout) {
    HeadMask mask;
    for (const auto& item : listedItems(text)) {
        const auto at = item.find('@');
        const auto places = at == std::string::npos ? PlaceSet() : PlaceSet{Place::parse(item.substr(at + 1))};
        for (const auto head : headsNamed(trimmed(item.substr(0, at)), layout)) {
            if (!places.empty() && head.layer.kind != layout.layers().front().kind)
                throw InputError("'", excerpt(item), "': only heads that read the input have positions in it, and ",
                                 head.name(), " reads what the model writes.");
            mask.setOffAt(head, places);
        }
    }
    return mask;
}

std::set<HeadId> HeadMask::wholeHeads(std::string_view text, const HeadLayout& layout) {
    const auto mask = parse(text, layout);
    if (text.find('@') != std::string_view::npos)
        throw InputError("'", excerpt(text), "': name whole heads here, without @ and a position.");
    return mask.offHeads();
}

std::string HeadMask::nameOf(HeadId head) const {
    std::vector<std::string> names;
    for (const auto& place : placesOf(head))
        names.push_back(head.name() + '@' + place.spelling());
    return names.empty() ? head.name() : join(names, ",");
}

void HeadMask::requireWholeHeads(std::string_view work) const {
    if (!m_places.empty())
        throw InputError(work, " takes whole heads out, and ", nameOf(m_places.begin()->first),
                         " is off only at some positions. Switch it on, or off everywhere.");
}

std::string HeadMask::spelling(const HeadLayout& layout) const {
    std::vector<std::string> names;
    for (const auto layer : layout.layers()) {
        const auto heads = layout.heads(layer);
        const auto hasPlaces = [this](HeadId head) { return m_places.contains(head); };
        if (!heads.empty() && areAllOff(heads) && std::ranges::none_of(heads, hasPlaces)) {
            names.push_back(layer.name() + ".*");
            continue;
        }
        for (const auto head : heads)
            if (isOff(head))
                names.push_back(nameOf(head));
    }
    return join(names, ",");
}

void HeadMask::setAblation(Ablation ablation) {
    m_ablation = std::move(ablation);
    if (m_ablation.kind != AblationKind::Zero)
        m_weights.reset();
}

void HeadMask::setWeights(ChangedWeights weights) {
    m_ablation = {};
    m_weights = std::move(weights);
}

HeadMask HeadMask::withOriginalWeights() const {
    auto mask = *this;
    mask.m_weights.reset();
    return mask;
}

Cut HeadMask::cut() const {
    auto whole = isShrunken() ? *m_weights->cut : Cut();
    whole.heads = m_off;
    std::erase_if(whole.heads, [this](HeadId head) { return m_places.contains(head); });
    return whole;
}

void HeadMask::setOff(HeadId head, bool off) {
    if (off != isOff(head) && (!isShrunken() || m_weights->cut->heads.contains(head)))
        m_weights.reset();
    if (off)
        m_off.insert(head);
    else
        m_off.erase(head);
    m_places.erase(head);
}

void HeadMask::setOffAt(HeadId head, const PlaceSet& places) {
    const bool isEverywhere = places.empty() || isOffEverywhere(head);
    auto all = placesOf(head);
    all.insert(places.begin(), places.end());
    setOff(head);
    if (!isEverywhere)
        m_places[head] = std::move(all);
}

void HeadMask::toggleAt(HeadId head, const Place& place) {
    auto spared = place;
    spared.isSpared = true;
    auto own = placesOf(head);
    const bool sparesSome = isOffEverywhere(head) || std::ranges::any_of(own, &Place::isSpared);
    if (const auto& mark = sparesSome ? spared : place; own.erase(mark) == 0)
        own.insert(mark);
    setOff(head, false);
    if (sparesSome || !own.empty())
        setOffAt(head, own);
}

void HeadMask::toggle(const std::vector<HeadId>& heads) {
    const bool off = !areAllOff(heads);
    for (const auto head : heads)
        setOff(head, off);
}

bool HeadMask::areAllOff(const std::vector<HeadId>& heads) const {
    return std::ranges::all_of(heads, [this](HeadId head) { return isOff(head); });
}

} // namespace headscope
