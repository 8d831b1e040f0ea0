#pragma once

#include "engine/analyses/roles/rolereport.h"
#include "engine/study/analysis.h"

namespace headscope {

/// What each self-attention head does.
class RoleAnalysis : public AnalysisOf<RoleAnalysis> {
public:
    static const AnalysisKind description;

    /// Its mask is the subject's.
    RoleRequest request;
    bool showsAll = false;
    std::shared_ptr<const RoleReport> report;

    /// How many heads have each role, or that it was not tested.
    std::string counts() const;
    /// The sentences, the counts, the margin and the mask.
    std::string sources() const;

    void fields(Fields& fields) override;
    void takeInputs(const Inputs& inputs) override;
    Steps run(Context& context) override;
    Extent extent() const override { return {report ? 1 : 0}; }
    CsvTable table() const override { return roleTable(*report); }
    std::vector<View> views() const override;
    std::string summary() const override { return counts() + ".\n" + sources(); }
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    /// Roles are the model's, so they outlast the set that showed them.
    bool moveTo(const WorkspaceHandle& set) override;
};

char initialOf(Role role);
void transfer(const Archive& archive, Role& role);
void transfer(const Archive& archive, RoleRequest& request);

} // namespace headscope
