#pragma once

#include "engine/core/pace.h"
#include "engine/model/model.h"

namespace headscope {

/// What a piece of work takes.
struct Cost {
    double operations = 0;
    double bytes = 0;
    double tokens = 0;

    Cost& operator+=(const Cost& other);
};

/// Sizes batches from estimates, never from timings, so that a run can be repeated exactly.
class StepBudget {
public:
    enum class Work {
        Inference,
        /// Keeps every layer's queries and keys, and makes a block of their weights at a time.
        Weights,
        /// Keeps the whole tape, and goes back along it.
        Analysis,
        /// The same, but it keeps only each layer's input.
        Recomputation
    };

    StepBudget(const Model& model, Pace pace);
    /// For work on the widened model.
    StepBudget widened() const;

    Pace pace() const { return m_pace; }
    Cost costOf(Work work, std::size_t sourceTokens, std::size_t targetTokens) const;
    /// Throws InputError if it would not fit in memory: on the CPU that ends in a kill, not an exception.
    void requireRoomFor(const Cost& cost) const;
    bool allows(const Cost& cost) const;
    /// Whether an analysis of that cost may keep its tape, which spares it a forward pass.
    bool allowsTape(const Cost& cost) const { return cost.bytes <= m_mostTapeBytes; }
    /// How many sentences to decode side by side.
    int searchSlots(int beam, std::int64_t bytesPerSlot) const;
    int decodedTokensPerStep() const;
    /// How many masks to run side by side on a set of that cost and size. Only a GPU gains by more than one.
    /// `beam` is 0 where nothing is decoded.
    int lanesFor(const Cost& set, int examples, int beam) const;
    /// After an allocation failed. False when batches cannot get smaller.
    bool halve();

private:
    bool isOnCpu() const { return m_device == "cpu"; }

    Architecture m_architecture;
    Pace m_pace;
    std::string m_device;
    double m_streamBytes;
    Cost m_limit;
    double m_freeBytes;
    double m_mostTapeBytes;
    int m_searchRows;
};

} // namespace headscope
