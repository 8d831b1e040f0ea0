#pragma once

#include "app/gui/state/runner.h"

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

    AblationChoice(Document& document, Runner& runner, Activities& activities);

    /// What the current mask uses. A kind without a reference set comes with the set and size that one would take.
    Choice current() const;
    /// Without a source, the set that is scored serves.
    void choose(const Choice& choice);
    /// The kind whose reference set is being run.
    std::optional<AblationKind> preparing() const;

signals:
    void preparingChanged();

private:
    Document& m_document;
    Runner& m_runner;
    RequestChannel& m_channel;
    AblationKind m_preparing = AblationKind::Zero;
};

} // namespace headscope
