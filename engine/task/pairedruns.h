#pragma once

#include "engine/core/slice.h"
#include "engine/task/run.h"
#include "engine/task/significance.h"

namespace headscope {

/// What runs must find out for these metrics. Throws InputError for one that the workspace lacks.
RunOptions runOptionsFor(const std::vector<Metric>& metrics, const DecodingOptions& decoding,
                         const Workspace& workspace);

/// A masked model and its baseline, taken through the shuffled corpus side by side. The runs are the workspace's
/// memoised ones, which other jobs may advance too.
class PairedRuns {
public:
    struct Options {
        HeadMask mask;
        HeadMask baseline;
        RunOptions run;
        /// Stops after so many examples; zero takes all.
        int examples = 0;
        /// By place in the file, the examples that no figure includes. May be empty.
        std::vector<bool> isLeftOut;
    };

    PairedRuns(Workspace& workspace, Options options);
    ~PairedRuns();
    PairedRuns(const PairedRuns&) = delete;
    PairedRuns& operator=(const PairedRuns&) = delete;

    /// One step of whichever is behind.
    void advance(const Cancellation& cancellation);
    /// The leading examples that both have finished.
    int done() const { return std::min({m_baseline->finished(), m_masked->finished(), m_wanted}); }
    int wanted() const { return m_wanted; }
    bool isComplete() const { return done() == m_wanted; }
    const Run& masked() const { return *m_masked; }

    /// What is done, by place in the file. In that order the bootstrap draws the examples that sacreBLEU would.
    std::map<int, OutcomePair> pairsByIndex() const;
    /// Without outputs or a label warning. No estimates while the examples done hold nothing to predict.
    Evaluation evaluate(const std::vector<Metric>& metrics, const std::vector<Slice>& slices) const;

private:
    bool isLeftOut(int position) const;
    /// `total` is how many pairs there will be in the end.
    std::vector<Estimate> estimatesOf(const std::vector<Metric>& metrics, const std::vector<OutcomePair>& pairs,
                                      std::size_t total) const;

    Workspace& m_workspace;
    Options m_options;
    int m_wanted;
    std::shared_ptr<Run> m_dense;
    std::shared_ptr<Run> m_baseline;
    std::shared_ptr<Run> m_masked;
};

} // namespace headscope
