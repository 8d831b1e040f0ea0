#pragma once

#include "app/gui/state/runner.h"
#include "engine/analyses/evaluate/evaluate.h"

namespace headscope {

/// Has the current mask measured whenever it changes, and finds any edit's figures in the study.
class LiveImpact : public QObject {
    Q_OBJECT

public:
    LiveImpact(Document& document, Runner& runner);

    /// On the first set, in the chosen metric. Edits other than the current one are named by their index.
    ImpactAnalysis question(std::optional<int> edit = {}) const;
    /// The chosen metric comes first in it.
    std::optional<Evaluation> evaluation(std::optional<int> edit = {}) const;
    bool isEvaluating() const;
    void evaluate();
    /// What the edit's figures must say if the set had a part in making it; otherwise empty.
    QString caveat(std::optional<int> edit = {}) const;

    /// Parts of the set get figures of their own, until something else is opened. Empty: none do.
    void setSliceKey(const std::string& key);
    /// Null unless it has those figures.
    const ImpactAnalysis* sliced() const;

    /// The latest edit that has no figure in the chosen metric.
    std::optional<int> unmeasuredEdit() const;
    /// Measures those edits one after another, until the mask changes.
    void completeHistory();

    /// The same on the second set, which is measured only on request.
    ImpactAnalysis confirmationQuestion() const;
    std::optional<Evaluation> confirmation() const;
    bool isConfirming() const { return !m_runner.queueOf(ImpactAnalysis::description).empty(); }
    void confirm();

    /// For the first set, and for the second if it has been measured. Empty without data.
    QString command() const;

signals:
    void changed();

private:
    std::optional<Evaluation> figuresFor(const ImpactAnalysis& question) const;
    void recallFromSweeps(const ImpactAnalysis& question);
    void dropOrphans();

    Document& m_document;
    Runner& m_runner;
    std::string m_sliceKey;
    /// While the history is being completed.
    std::optional<int> m_editInHand;
    /// By origin, and whether the weights are changed. Counting takes a pass over the set.
    mutable std::map<std::pair<std::shared_ptr<const MaskOrigin>, bool>, int> m_leftOut;
};

} // namespace headscope
