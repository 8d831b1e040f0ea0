#include "engine/analyses/roles/rolereport.h"

#include <algorithm>

namespace headscope {

std::string_view roleName(Role role) {
    constexpr std::array<std::string_view, allRoles.size()> names{"positional", "syntactic", "rare-word", "induction"};
    return names.at(static_cast<std::size_t>(role));
}

bool RoleExample::isHit() const {
    return std::ranges::count(expected, attended) > 0;
}

CsvTable roleTable(const RoleReport& report) {
    CsvTable table{headColumns({"role", "detail", "score", "baseline", "threshold", "has_role", "cases",
                                "baseline_offset", "rarest_score", "left_out"})};
    table.reserve(1 + report.scores.size());
    for (const auto& test : report.scores) {
        // An offset is a number; as text, its sign would make it a formula to disarm.
        const auto detail = test.role == Role::Positional ? CsvCell(std::stoi(test.detail)) : CsvCell(test.detail);
        table.push_back(headRow(test.head, {roleName(test.role), detail, test.score, test.baseline, test.threshold,
                                            test.hasRole ? "true" : "false", static_cast<int>(test.cases),
                                            test.baselineOffset ? CsvCell(*test.baselineOffset) : CsvCell(),
                                            test.rarestScore, test.leftOut}));
    }
    return table;
}

} // namespace headscope
