#pragma once

#include "engine/core/cancellation.h"

#include <span>
#include <string>
#include <vector>

namespace headscope {

/// The processes that share a job. This one stands for a process that is alone.
/// Every rank must make the same calls in the same order. A call that waits for the others can be cancelled.
class Ranks {
public:
    virtual ~Ranks() = default;

    virtual int index() const { return 0; }
    virtual int count() const { return 1; }
    /// The same among the ranks on this machine.
    virtual int localIndex() const { return 0; }
    virtual int localCount() const { return 1; }
    /// It alone writes files and prints results.
    bool isFirst() const { return index() == 0; }

    /// Each element becomes its sum over all ranks.
    virtual void sum(std::span<float>, const Cancellation&) {}
    virtual void sum(std::span<double>, const Cancellation&) {}
    /// Every rank's bytes, in their order.
    virtual std::vector<std::string> gather(const std::string& own, const Cancellation&) { return {own}; }
    void waitForAll(const Cancellation& cancellation) { gather({}, cancellation); }

    /// This rank's share of a list: every count()-th item.
    template <typename Item>
    std::vector<Item> shareOf(const std::vector<Item>& items) const {
        std::vector<Item> share;
        for (std::size_t item = index(); item < items.size(); item += count())
            share.push_back(items[item]);
        return share;
    }
};

} // namespace headscope
