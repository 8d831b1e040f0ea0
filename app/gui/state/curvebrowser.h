#pragma once

#include "app/gui/state/refitter.h"
#include "engine/analyses/gates/gates.h"
#include "engine/analyses/prune/prune.h"

namespace headscope {

/// Finds the study's pruning curves that can be compared, knows the point at hand, and makes points the mask.
class CurveBrowser : public QObject {
    Q_OBJECT

public:
    CurveBrowser(Document& document, Runner& runner, Refitter& refitter, Activities& activities, Notices& notices);

    /// The result of a single plan becomes the mask, unless the user has changed that meanwhile.
    void start(const std::vector<PruningPlan>& plans);
    /// Those that wait too.
    void stop() { m_runner.stopAll(PruneAnalysis::description); }
    /// Stops, and forgets every curve.
    void clear();

    /// What these return is valid until changed(). The first is null if none is running.
    const PruningCurve* running() const;
    std::vector<const PruningCurve*> all() const;
    /// Those on the chosen data, in the chosen metric and search.
    std::vector<const PruningCurve*> shown() const;
    const PruningCurve& curve(int id) const;
    const CurvePoint& point(CurvePlace place) const { return curve(place.curve).points.at(place.point); }

    /// The point that the user was at last if it is shown, or else the first shown curve's last.
    std::optional<CurvePlace> current() const;
    void setCurrent(CurvePlace place);
    /// Makes its heads and weights the mask. Weights that were let go are fitted or read again first.
    void apply(CurvePlace place);
    bool isApplied(const PruningCurve& curve, const CurvePoint& point) const;

    /// The same for a finished level of gates, even if its curve is gone.
    void apply(const GatePlan& plan, const GateTarget& target);
    bool isApplied(const GatePlan& plan, const GateTarget& target) const;

signals:
    void changed();

private:
    std::optional<CurvePlace> placeOf(const GatesRequest& run, const GateTarget& target) const;
    void applyResult();
    void reload(GatePlan plan, const GateTarget& target);

    Document& m_document;
    Runner& m_runner;
    Refitter& m_refitter;
    Notices& m_notices;
    RequestChannel& m_reloading;
    CurvePlace m_current;
    /// The curve whose last point is to be applied.
    std::optional<int> m_awaited;
};

} // namespace headscope
