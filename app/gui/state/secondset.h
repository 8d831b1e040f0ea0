#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// A second test set for the open model: which of the two calibrates, and the current mask's figure on this one.
class SecondSet : public QObject {
    Q_OBJECT

public:
    explicit SecondSet(Workbench& workbench);

    /// Null without one.
    const WorkspaceHandle& workspace() const { return m_workspace; }
    /// One that is open stays until the new one is ready.
    void open(const DataRequest& request);
    /// Has the window ask the user for one.
    void askForFile() { emit fileWanted(); }
    void close();
    /// What was last asked for, whether it opened or not.
    const std::optional<DataRequest>& lastRequest() const { return m_lastRequest; }
    /// A name for either open set that tells it from the other.
    QString nameOf(const WorkspaceHandle& workspace) const;

    bool isCalibration() const { return m_isCalibration; }
    void setCalibration(bool isCalibration);

    /// Measures the current mask on this set.
    void confirm();
    bool isConfirming() const { return m_confirming.isRunning(); }
    /// Null unless it is of the current mask, metric and search.
    const Evaluation* confirmation() const;

    /// For the workbench, as it takes another first set. It emits nothing.
    void replace(WorkspaceHandle workspace);
    RequestChannel& opening() { return m_opening; }

signals:
    void fileWanted();
    void calibrationChanged();
    void confirmationChanged();
    /// Opening failed, and may succeed with the offer's labels.
    void labelsRefused(const QString& message, const headscope::LabelOffer& offer);
    void opened();
    /// Once for each set, when a confirmation has a label warning.
    void labelsDoubted(const headscope::Evaluation& evaluation);

private:
    void adopt(WorkspaceHandle workspace);
    /// The chosen one, if this set has what it takes.
    Metric metric() const;
    void recallStored();
    void takeConfirmation(Evaluation evaluation);

    Workbench& m_workbench;
    WorkspaceHandle m_workspace;
    std::optional<DataRequest> m_lastRequest;
    bool m_isCalibration = false;
    bool m_hasDoubtedLabels = false;
    std::optional<Evaluation> m_confirmation;
    RequestChannel m_opening;
    RequestChannel& m_confirming;
};

} // namespace headscope
