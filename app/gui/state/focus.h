#pragma once

#include "app/gui/state/document.h"
#include "engine/core/headlayout.h"

#include <QObject>
#include <QTimer>

class QWidget;

namespace headscope {

/// The heads and the example that the user is looking at, which all views follow.
class Focus : public QObject {
    Q_OBJECT

public:
    explicit Focus(const Document& document);

    HeadId currentHead() const { return m_currentHead; }
    void setCurrentHead(HeadId head);
    /// The one under the pointer, or else the current one. Where the pointer rests, its head becomes current.
    HeadId inspectedHead() const { return m_pointedHead.value_or(m_currentHead); }
    void pointAt(std::optional<HeadId> head);

    /// The heads that all heatmaps and scatters highlight.
    const std::set<HeadId>& selection() const { return m_selection; }
    void setSelection(std::set<HeadId> heads);
    /// One or two letters on a head's cell. They are cleared with each opening.
    const std::map<HeadId, QString>& badges() const { return m_badges; }
    void setBadges(std::map<HeadId, QString> badges);
    /// An index into info()->examples; zero after an opening.
    int currentExample() const { return m_currentExample; }
    void setCurrentExample(int index);
    /// The sample size of all pages that run trials, so that each finds the others' results.
    int trialSample() const { return m_trialSample; }
    void setTrialSample(int size);

    /// These make the head or the example current, and ask for its view. The page that answers calls showPage(this).
    void showAttention(HeadId head);
    void showEvidence(HeadId head);
    void showExample(int index);
    /// The page of the question's kind takes its options, and runs it.
    void pose(const Analysis& question) { emit questionPosed(question); }
    void showPage(QWidget* page) { emit pageRequested(page); }

signals:
    void currentHeadChanged();
    void inspectedHeadChanged();
    void selectionChanged();
    void badgesChanged();
    void currentExampleChanged();
    void trialSampleChanged();
    void attentionRequested(headscope::HeadId head);
    void evidenceRequested(headscope::HeadId head);
    void exampleRequested(int index);
    void questionPosed(const headscope::Analysis& question);
    void pageRequested(QWidget* page);

private:
    void followModel(const WorkspaceInfo& info);
    void restore(const Study& study);

    std::pair<std::filesystem::path, std::vector<HeadId>> m_model;
    HeadId m_currentHead;
    std::optional<HeadId> m_pointedHead;
    QTimer m_rest;
    std::set<HeadId> m_selection;
    std::map<HeadId, QString> m_badges;
    int m_currentExample = 0;
    int m_trialSample = 0;
};

} // namespace headscope
