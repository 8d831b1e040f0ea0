#pragma once

#include "app/gui/controls/lazyview.h"

class QLabel;
class QListWidget;
class QPushButton;
class QToolButton;

namespace headscope {

class AttentionGlimpse;

/// All that is known of the head under the pointer, or else of the current one.
class HeadInspector : public LazyView {
    Q_OBJECT

public:
    explicit HeadInspector(Desk& desk, QWidget* parent = nullptr);

private:
    QLayout* createHeading();
    QLayout* createFacts();
    QWidget* createEvidence();
    void refresh() override;
    void showScores(HeadId head);
    void showEffect(HeadId head);
    void showAttention(HeadId head);
    void showHurtExamples(HeadId head);
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent*) override { desk().glimpse.setWatched(false); }

    QLabel* m_name;
    QPushButton* m_switch;
    QToolButton* m_lock;
    QLabel* m_rank;
    QToolButton* m_openPage;
    std::map<ScoreKind, QLabel*> m_scores;
    QLabel* m_guess;
    QLabel* m_measured;
    QLabel* m_roles;
    QWidget* m_evidence = nullptr;
    QToolButton* m_openAttention;
    AttentionGlimpse* m_attention;
    QListWidget* m_hurt;
};

} // namespace headscope
