#pragma once

#include "engine/core/ablation.h"
#include "engine/core/changedweights.h"
#include "engine/core/circuits/place.h"
#include "engine/core/headlayout.h"

#include <optional>
#include <set>

namespace headscope {

/// The heads that are switched off, what stands in for them, and the weights that were fitted to do without them.
class HeadMask {
public:
    HeadMask() = default;
    explicit HeadMask(std::set<HeadId> off) : m_off(std::move(off)) {}

    /// Reads "enc.0.3,cross.5.*,enc.1.2@-1". Throws InputError for a misspelt head or one that the layout lacks.
    static HeadMask parse(std::string_view text, const HeadLayout& layout);
    /// The same where positions have no meaning, and are refused.
    static std::set<HeadId> wholeHeads(std::string_view text, const HeadLayout& layout);
    /// The spelling that parse() reads, with whole layers shortened to "*".
    std::string spelling(const HeadLayout& layout) const;

    /// At some positions at least.
    bool isOff(HeadId head) const { return m_off.contains(head); }
    bool isOffEverywhere(HeadId head) const { return isOff(head) && !m_places.contains(head); }
    /// A change returns to the original weights. A shrunken model stays, unless the head is one that was cut from it.
    void setOff(HeadId head, bool off = true);
    /// Only there, and wherever else it is off already. No places stand for all.
    void setOffAt(HeadId head, const PlaceSet& places);
    /// Switches it off at that one place, or on there if it is off, and leaves the others.
    void toggleAt(HeadId head, const Place& place);
    /// Switches the heads off, or on if all are off already.
    void toggle(const std::vector<HeadId>& heads);

    const std::set<HeadId>& offHeads() const { return m_off; }
    /// Those of them that are off only at some positions.
    const std::map<HeadId, PlaceSet>& places() const { return m_places; }
    /// Empty for a head that is on, or off everywhere.
    PlaceSet placesOf(HeadId head) const { return m_places.contains(head) ? m_places.at(head) : PlaceSet(); }
    /// As --off spells it.
    std::string nameOf(HeadId head) const;
    /// Throws InputError if a head is off only at some positions. `work` begins the message.
    void requireWholeHeads(std::string_view work) const;
    int count() const { return static_cast<int>(m_off.size()); }
    /// Whether it leaves the original model as it is.
    bool isEmpty() const { return m_off.empty() && !m_weights; }

    const Ablation& ablation() const { return m_ablation; }
    /// Any but zero ablation returns to the original weights.
    void setAblation(Ablation ablation);

    /// Unset for the checkpoint's own.
    const std::optional<ChangedWeights>& weights() const { return m_weights; }
    /// Changed weights go with zero ablation, which this sets.
    void setWeights(ChangedWeights weights);
    HeadMask withOriginalWeights() const;
    /// Whether its weights lack units or layers.
    bool isShrunken() const { return m_weights && m_weights->cut; }
    /// With the weights that stay when further heads go off.
    HeadMask asBase() const { return isShrunken() ? *this : withOriginalWeights(); }
    /// Its heads, and the units and layers that its weights lack.
    Cut cut() const;

    bool operator==(const HeadMask&) const = default;
    /// Equal, or both without a head to replace.
    bool computesSameAs(const HeadMask& other) const { return *this == other || (isEmpty() && other.isEmpty()); }

private:
    bool areAllOff(const std::vector<HeadId>& heads) const;

    std::set<HeadId> m_off;
    std::map<HeadId, PlaceSet> m_places;
    Ablation m_ablation;
    std::optional<ChangedWeights> m_weights;
};

} // namespace headscope
