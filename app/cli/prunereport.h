#pragma once

#include "app/cli/commands.h"
#include "engine/core/csv.h"
#include "engine/core/pruningcurve.h"

namespace headscope::cli {

/// A pruning run as it comes in. It holds only the last point's weights.
class PruneReport {
public:
    PruneReport(const PruneRequest& request, const HeadLayout& layout) : m_request(request), m_layout(layout) {}

    /// Returns a line on what is new.
    std::string add(PruneUpdate update);

    const DataSplit& split() const { return m_split; }
    const PrunePoint& last() const { return m_points.back(); }
    Report report(double seconds) const;
    CsvTable csv() const;
    PruningCurve curveOn(const WorkspaceHandle& calibration) const;

private:
    Json jsonOf(const PrunePoint& point) const;
    std::string curveTable() const;
    double shareOf(const PrunePoint& point) const;

    const PruneRequest& m_request;
    const HeadLayout& m_layout;
    DataSplit m_split;
    std::vector<PrunePoint> m_points;
    /// What each point's weights were called; empty for the original ones.
    std::vector<std::string> m_weights;
};

} // namespace headscope::cli
