#pragma once

#include "app/gui/state/runner.h"

namespace headscope {

/// Opens models and test sets. What is open stays as it is until the new one is ready.
class Opener : public QObject {
    Q_OBJECT

public:
    Opener(Document& document, Runner& runner, Activities& activities, Notices& notices);

    /// `off` is a mask to start with.
    void open(const OpenRequest& request, const QString& off = {});
    /// For whatever replaces the document's study.
    RequestChannel& channel() { return m_opening; }
    /// Is given the step that replaces what is open, once the new is ready. It may ask the user first.
    using LeavingGuard = std::function<void(const std::function<void()>& replace)>;
    void guardLeaving(LeavingGuard guard) { m_leavingGuard = std::move(guard); }
    void leave(const std::function<void()>& replace) { m_leavingGuard ? m_leavingGuard(replace) : replace(); }

    /// It becomes the first set of a study that has no data, and otherwise the second.
    void addSet(const DataRequest& request);
    void closeSecond();
    /// What was last asked for, whether it opened or not.
    const std::optional<DataRequest>& lastSecondRequest() const { return m_lastSecondRequest; }

signals:
    /// Has the window ask the user for a set to add.
    void setWanted();
    void secondOpened();
    /// It may open with the offer's labels.
    void secondLabelsRefused(const QString& message, const headscope::LabelOffer& offer);

private:
    void begin(const WorkspaceHandle& workspace, const QString& off);

    Document& m_document;
    Runner& m_runner;
    LeavingGuard m_leavingGuard;
    std::optional<DataRequest> m_lastSecondRequest;
    RequestChannel m_opening;
    RequestChannel m_openingSecond;
};

} // namespace headscope
