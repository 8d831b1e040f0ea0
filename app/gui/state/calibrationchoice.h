#pragma once

#include "app/gui/state/workbench.h"
#include "engine/analyses/prune/pruningcurve.h"

namespace headscope {

/// Which open set pruning and refitting calibrate on, and which they report on.
class CalibrationChoice : public QObject {
    Q_OBJECT

public:
    enum class Source { SecondSet, FirstSet, SplitFirstSet };

    explicit CalibrationChoice(Workbench& workbench);

    /// What the open sets allow, the default first. Two sets from one file would share examples, so that is split.
    std::vector<Source> sources() const;
    Source source() const { return m_source; }
    void setSource(Source source);
    /// Zero: the method's default.
    void setExamples(int examples);

    PruningData data() const { return dataOf(m_source); }
    PruningData dataOf(Source source) const;
    /// The workbench's, if the reporting set has what it takes.
    Metric metric() const;
    /// For the default method, with this data, metric and the workbench's search.
    PruningPlan plan() const;
    /// False once one of its sets has been closed.
    bool isOpen(const PruningData& data) const;

signals:
    /// Also when the metric or the search does.
    void changed();

private:
    Workbench& m_workbench;
    Source m_source = Source::SplitFirstSet;
    int m_examples = 0;
};

} // namespace headscope
