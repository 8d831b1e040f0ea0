#include "engine/train/batchorder.h"

#include "engine/core/hashing.h"
#include "engine/core/shuffle.h"

#include <algorithm>

namespace headscope {

BatchOrder::BatchOrder(std::vector<int> lengths, int batchTokens, std::uint64_t seed)
    : m_lengths(std::move(lengths)), m_batchTokens(batchTokens), m_seed(seed) {}

int BatchOrder::load(int epoch) {
    if (epoch != m_epoch) {
        m_epoch = epoch;
        m_order = shuffledIndices(static_cast<int>(m_lengths.size()), scrambled(m_seed) + epoch);
        m_batchStarts.clear();
        std::int64_t tokens = 0;
        for (int place = 0; place < std::ssize(m_order); ++place) {
            tokens += m_lengths[m_order[place]];
            if (place == 0 || tokens > m_batchTokens) {
                m_batchStarts.push_back(place);
                tokens = m_lengths[m_order[place]];
            }
        }
        m_batchStarts.push_back(static_cast<int>(m_order.size()));
    }
    return static_cast<int>(m_batchStarts.size()) - 1;
}

int BatchOrder::stepsIn(int epochs) {
    while (std::ssize(m_stepsIn) <= epochs)
        m_stepsIn.push_back(m_stepsIn.back() + load(static_cast<int>(m_stepsIn.size()) - 1));
    return m_stepsIn[epochs];
}

int BatchOrder::seek(int step) {
    while (m_stepsIn.back() < step)
        stepsIn(static_cast<int>(m_stepsIn.size()));
    const auto end = std::ranges::lower_bound(m_stepsIn, step);
    load(static_cast<int>(end - m_stepsIn.begin()) - 1);
    return step - *std::prev(end) - 1;
}

std::vector<int> BatchOrder::batchOf(int step) {
    const int batch = seek(step);
    return {m_order.begin() + m_batchStarts[batch], m_order.begin() + m_batchStarts[batch + 1]};
}

double BatchOrder::epochsAfter(int step) {
    if (step == 0)
        return 0;
    const int batch = seek(step);
    return m_epoch + static_cast<double>(m_batchStarts[batch + 1]) / static_cast<double>(m_order.size());
}

} // namespace headscope
