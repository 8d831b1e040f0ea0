#pragma once

#include "app/gui/state/document.h"

namespace headscope {

/// Keeps the memory that changed weights hold within a budget: so much for the curves, and as much again for the
/// history of edits.
class WeightBudget : public QObject {
public:
    WeightBudget(Document& document, Notices& notices);

    void setLimit(std::int64_t bytes) { m_limit = bytes; }

private:
    /// For one who holds so many bytes now: a fifth of those and free memory together, or on a GPU the model's size,
    /// unless a limit is set.
    std::int64_t allowance(std::int64_t held) const;
    void trimHistory();
    void trimCurves();

    Document& m_document;
    Notices& m_notices;
    std::optional<std::int64_t> m_limit;
};

} // namespace headscope
