#pragma once

#include "app/gui/state/focus.h"
#include "app/gui/state/runner.h"
#include "engine/analyses/sentences/examplecosts.h"
#include "engine/core/inspection.h"

#include <QTimer>

namespace headscope {

/// Fetches what the inspector shows of the original model and no study holds: every head's attention on the current
/// example, and the examples that need the current head most. It gives way to all other work.
class HeadGlimpse : public QObject {
    Q_OBJECT

public:
    static constexpr int sample = 128;

    HeadGlimpse(const Document& document, const Focus& focus, Runner& runner, Activities& activities);

    /// Nothing is fetched while nobody looks.
    void setWatched(bool isWatched);
    /// These two are null until they have arrived.
    const Inspection* inspection() const { return m_inspection ? &*m_inspection : nullptr; }
    const std::vector<HurtExample>* hurtBy(HeadId head) const;
    /// Whether the attention cannot be had unasked, as where it would take too much memory.
    bool lacksAttention() const { return m_lacksAttention; }
    /// Whether the examples could not be compared.
    bool lacksExamples() const { return m_lacksExamples; }

    bool isComparing() const { return m_comparing.isRunning(); }

signals:
    void changed();

private:
    void forgetAttention();
    void forgetExamples();
    void fetchAttention();
    void fetchExamples();

    const Document& m_document;
    const Focus& m_focus;
    Runner& m_runner;
    const Activities& m_activities;
    RequestChannel m_attending;
    RequestChannel m_comparing;
    QTimer m_delay;
    bool m_isWatched = false;
    bool m_lacksAttention = false;
    bool m_lacksExamples = false;
    std::optional<Inspection> m_inspection;
    std::map<HeadId, std::vector<HurtExample>> m_hurt;
    Ablation m_ablation;
};

} // namespace headscope
