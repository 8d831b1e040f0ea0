#pragma once

#include "engine/analyses/attention/attentiongrid.h"

#include <QString>

namespace headscope {

/// Whose attention a view shows.
enum class Whose { After, Before, Difference };

/// What one view takes from an inspection, and the words that go with it.
struct AttentionChoice {
    Whose whose = Whose::After;
    GridOptions options;

    /// Whether the inspection has the records for it.
    bool isIn(const Inspection& inspection) const { return whose == Whose::After || inspection.original; }
    /// Empty where it has not, or the two models' tokens differ.
    AttentionGrid grid(const Inspection& inspection, HeadId head) const;

    /// As in the CSV.
    std::string name() const;
    QString title() const;
    /// The mask and the options, for a saved figure.
    QString caption(const HeadMask& mask) const;
    /// What the picture alone does not say.
    QString remark(const Inspection& inspection, HeadId head, const AttentionGrid& grid) const;
    /// Why grid() is empty, although the inspection has the records.
    QString excuse(const Inspection& inspection, HeadId head) const;
};

} // namespace headscope
