#pragma once

#include "app/cli/training.h"

namespace headscope::cli {

/// The levels of a gates run as they come in. It holds none of their weights.
class GatesReport {
public:
    GatesReport(const GatesRequest& request, const HeadLayout& layout) : m_request(request), m_layout(layout) {}

    /// `update` has the result. `exported` is what describeExport() gave, or only the folder.
    void add(const GatesUpdate& update, const Json& exported, double seconds);
    /// A control that is only compared with, and is no level.
    void addControl(const GatesUpdate& update, double seconds);

    Report report() const;
    const CsvTable& csv() const { return m_csv; }

private:
    int keptOfGatedKinds(const HeadMask& mask) const;
    std::string rowOf(const GateLevel& level) const;
    std::string detailOf(const GateLevel& level) const;
    Json jsonOf(const GateLevel& level) const;

    const GatesRequest& m_request;
    const HeadLayout& m_layout;
    DataSplit m_split;
    Estimate m_original;
    Json m_levels = Json::array();
    Json m_control;
    std::string m_headlines;
    std::string m_rows;
    std::string m_details;
    CsvTable m_csv{withPointColumns({"level"})};
    double m_seconds = 0;
};

} // namespace headscope::cli
