#pragma once

#include "app/gui/state/runner.h"
#include "engine/analyses/prune/pruningcurve.h"

namespace headscope {

/// Fits weights for given heads, and makes the two the current mask, unless that changes in the meantime.
class Refitter : public QObject {
    Q_OBJECT

public:
    Refitter(Document& document, Runner& runner, Activities& activities);

    /// Whether the current mask has heads off and the original weights, and there is data to fit on.
    bool canRefit() const;
    /// For the current mask, on the chosen calibration data.
    void refit();
    /// For the origin's heads, on the plan's data. `description` names the edit.
    void refit(PruningPlan plan, MaskOrigin origin, const QString& description);
    void cancel() { m_channel.cancel(); }
    /// The number of heads off in the mask that is being fitted for.
    std::optional<int> refitting() const;

    /// Makes a measured mask the current one, with its figures if they are of the first set.
    void apply(const Evaluation& measured, const PruningPlan& plan, MaskOrigin origin, const QString& description);

signals:
    void refittingChanged();

private:
    Document& m_document;
    Runner& m_runner;
    RequestChannel& m_channel;
    int m_heads = 0;
};

} // namespace headscope
