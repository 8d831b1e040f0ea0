#pragma once

#include "engine/core/device.h"
#include "engine/core/pace.h"
#include "engine/model/architecture.h"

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
    enum class Work { Inference, Analysis };

    StepBudget(Architecture architecture, Pace pace, const std::string& device, Precision precision);

    Pace pace() const { return m_pace; }
    Cost costOf(Work work, std::size_t sourceTokens, std::size_t targetTokens) const;
    /// Throws InputError if it would not fit in memory: on the CPU that ends in a kill, not an exception.
    void requireRoomFor(const Cost& cost) const;
    bool allows(const Cost& cost) const;
    /// How many sentences to decode side by side.
    int searchSlots(int beam, std::int64_t bytesPerSlot) const;
    int decodedTokensPerStep() const;
    /// How many masks to run side by side on a set of that cost and size. Only a GPU gains by more than one.
    /// `beam` is 0 where nothing is decoded.
    int lanesFor(const Cost& set, int examples, int beam) const;
    /// After an allocation failed. False when batches cannot get smaller.
    bool halve();

private:
    Architecture m_architecture;
    Pace m_pace;
    bool m_isOnCpu;
    Cost m_limit;
    double m_freeBytes;
    int m_searchRows;
};

} // namespace headscope
