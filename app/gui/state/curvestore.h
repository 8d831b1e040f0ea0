#pragma once

#include "app/gui/state/refitter.h"
#include "app/gui/state/weightbudget.h"

namespace headscope {

/// Runs pruning plans one after another, and keeps their curves while their data is open.
class CurveStore : public QObject {
    Q_OBJECT

public:
    CurveStore(Workbench& workbench, const CalibrationChoice& calibration, const WeightBudget& budget,
               Refitter& refitter);

    /// As its turn comes, each replaces the curve of its method and kinds on the same data and search, or goes on from
    /// it if that is a stopped run of the same plan.
    void start(const std::vector<PruningPlan>& plans);
    /// Adds the update's level to the curve of its gates run, or puts it in the place of its earlier self.
    CurvePlace addLevel(const PruningPlan& plan, const GatesRequest& request, const GatesUpdate& update);
    /// The level of the run in that folder.
    std::optional<CurvePlace> placeOf(const std::filesystem::path& folder, const GateTarget& target) const;
    /// Those that wait too.
    void stop();
    /// Stops, and forgets every curve.
    void clear();
    const PruningCurve* running() const;
    int waiting() const { return static_cast<int>(m_queue.size()); }

    /// Those that can be compared: on the chosen data, in the chosen metric and search. Valid until changed().
    std::vector<const PruningCurve*> shown() const;
    int size() const { return static_cast<int>(m_curves.size()); }
    const PruningCurve& curve(int id) const;
    const CurvePoint& point(CurvePlace place) const { return curve(place.curve).points.at(place.point); }

    /// The point that the user was at last if it is shown, or else the first shown curve's last.
    std::optional<CurvePlace> current() const;
    void setCurrent(CurvePlace place);
    /// Makes its heads and weights the workbench's mask. Weights that were let go are fitted or read again first.
    void apply(CurvePlace place);
    bool isApplied(const PruningCurve& curve, const CurvePoint& point) const;

signals:
    void changed();
    /// Whoever trained it is to add the level again, and apply it.
    void levelNeeded(const headscope::PruningPlan& plan, const headscope::GatesRequest& request);

private:
    void runNext();
    void take(PruneUpdate update);
    void onRunEnded();
    void trimWeights(const CurvePoint& newest);
    void dropClosedSets();

    Workbench& m_workbench;
    const CalibrationChoice& m_calibration;
    const WeightBudget& m_budget;
    Refitter& m_refitter;
    RequestChannel& m_channel;
    /// Gates curves are added in front and others behind, so the last is the one that may be running.
    std::list<PruningCurve> m_curves;
    std::list<PruningPlan> m_queue;
    int m_lastId = 0;
    CurvePlace m_current;
};

} // namespace headscope
