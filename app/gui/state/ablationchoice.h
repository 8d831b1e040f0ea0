#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// Turns a choice of ablation into an edit of the mask, after running its reference set where it needs one.
class AblationChoice : public QObject {
    Q_OBJECT

public:
    struct Choice {
        AblationRequest request;
        /// The open set that the reference set is drawn from. Null if it has been closed since.
        WorkspaceHandle source;
    };

    explicit AblationChoice(Workbench& workbench);

    /// What the current mask uses. A kind without a reference set comes with the set and size that one would take.
    Choice current() const;
    /// Without a source, the calibration set serves.
    void choose(Choice choice);
    /// The data file that its reference set was drawn from; empty if it has none.
    std::filesystem::path fileOf(const Ablation& ablation) const;
    /// The set that it was drawn from, or null if that has been closed.
    WorkspaceHandle sourceOf(const Ablation& ablation) const;
    /// The kind whose reference set is being run.
    std::optional<AblationKind> preparing() const;
    /// For when the weights are loaded anew, since a reference set holds the outputs of one model.
    void forgetReferenceSets() { m_prepared.clear(); }

signals:
    void preparingChanged();

private:
    struct Prepared {
        AblationRequest request;
        std::weak_ptr<Workspace> source;
        std::filesystem::path file;
        Ablation ablation;
    };

    Workbench& m_workbench;
    RequestChannel& m_channel;
    /// Choosing one again gives the same ablation, whose results the engine has kept.
    std::vector<Prepared> m_prepared;
    AblationKind m_preparing = AblationKind::Zero;
};

} // namespace headscope
