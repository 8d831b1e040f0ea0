#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// The memory that changed weights may hold: so much for the curves, and as much again for the history of edits,
/// which this keeps within it.
class WeightBudget : public QObject {
    Q_OBJECT

public:
    explicit WeightBudget(Workbench& workbench);

    /// For one who holds so many bytes now: a fifth of those and free memory together, or on a GPU the
    /// model's size, unless a limit is set.
    std::int64_t allowance(std::int64_t held) const;
    void setLimit(std::int64_t bytes) { m_limit = bytes; }

private:
    void trimHistory();

    Workbench& m_workbench;
    std::optional<std::int64_t> m_limit;
};

} // namespace headscope
