#include "engine/model/rowcopy.h"

namespace headscope {

void RowCopy::apply(const Tensor& source, const Tensor& target) const {
    if (m_runs.empty() || target.numel() == 0)
        return;
    if (target.is_cpu()) {
        const auto values = rowsOf(source);
        auto* first = target.mutable_data_ptr<float>();
        for (const auto width = target.size(1); const auto& [from, to, rows] : m_runs)
            for (std::int64_t row = 0; row < rows; ++row)
                std::copy_n(values[from + row], width, first + (to + row) * width);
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
