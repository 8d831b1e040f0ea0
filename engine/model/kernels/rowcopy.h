#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// Runs of rows that move alike in every layer. A GPU moves all of a layer's at once.
class RowCopy {
public:
    void add(std::int64_t from, std::int64_t to, std::int64_t rows) { m_runs.push_back({from, to, rows}); }
    /// Only after the last add(). The two may be the same, if no row is both read and written.
    void apply(const Tensor& source, const Tensor& target) const;

private:
    struct Run {
        std::int64_t from;
        std::int64_t to;
        std::int64_t rows;
    };

    Tensor rowsFrom(std::int64_t Run::*first, at::Device device) const;

    std::vector<Run> m_runs;
    /// On a GPU, made on first use.
    mutable Tensor m_from;
    mutable Tensor m_to;
};

} // namespace headscope
