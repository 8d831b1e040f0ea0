#pragma once

#include <cstdint>
#include <vector>

namespace headscope {

/// Each epoch is a fresh shuffle, cut into batches within a budget of tokens. The batch of a step follows from the seed
/// alone. Sentences are packed and not padded, so batches need not be of one length.
class BatchOrder {
public:
    /// `lengths` has each example's tokens. An example longer than the budget is a batch by itself.
    BatchOrder(std::vector<int> lengths, int batchTokens, std::uint64_t seed);

    /// Indices into the lengths, for a step counted from 1.
    std::vector<int> batchOf(int step);
    /// Whole exactly after an epoch's last step.
    double epochsAfter(int step);
    int stepsIn(int epochs);

private:
    /// Shuffles and cuts that epoch, and returns its number of steps.
    int load(int epoch);
    /// Loads the step's epoch, and returns the step's place in it.
    int seek(int step);

    std::vector<int> m_lengths;
    int m_batchTokens;
    std::uint64_t m_seed;
    /// For each number of epochs so far known, their steps.
    std::vector<int> m_stepsIn{0};
    int m_epoch = -1;
    std::vector<int> m_order;
    std::vector<int> m_batchStarts;
};

} // namespace headscope
