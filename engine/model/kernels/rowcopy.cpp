#include "engine/model/kernels/rowcopy.h"

#include <ATen/Parallel.h>
#include <span>

namespace headscope {

void RowCopy::apply(const Tensor& source, const Tensor& target) const {
    if (m_runs.empty() || target.numel() == 0)
        return;
    if (target.is_cpu()) {
        const auto converted = source.to(target.scalar_type());
        const auto* values = static_cast<const char*>(converted.const_data_ptr());
        auto* first = static_cast<char*>(target.mutable_data_ptr());
        constexpr std::int64_t runsPerThread = 4;
        // The first write to a page of the cache faults, which takes longer than the copy.
        at::parallel_for(0, std::ssize(m_runs), runsPerThread, [&](std::int64_t begin, std::int64_t end) {
            const auto width = target.size(1) * target.element_size();
            const auto stride = converted.stride(0) * target.element_size();
            for (const auto& [from, to, rows] : std::span(m_runs).subspan(begin, end - begin))
                for (std::int64_t row = 0; row < rows; ++row)
                    std::copy_n(values + (from + row) * stride, width, first + (to + row) * width);
        });
        return;
    }
    if (!m_to.defined()) {
        m_from = rowsFrom(&Run::from, target.device());
        m_to = rowsFrom(&Run::to, target.device());
    }
    target.index_put_({m_to}, source.index_select(0, m_from));
}

Tensor RowCopy::rowsFrom(std::int64_t Run::*first, at::Device device) const {
    std::vector<std::int64_t> rows;
    for (const auto& run : m_runs)
        for (std::int64_t offset = 0; offset < run.rows; ++offset)
            rows.push_back(run.*first + offset);
    return indexTensor(rows, device);
}

} // namespace headscope
