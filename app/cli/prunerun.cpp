#include "app/cli/prunerun.h"

#include "app/cli/exporting.h"
#include "app/cli/figures.h"
#include "app/cli/keptrun.h"
#include "app/cli/prunereport.h"
#include "engine/analyses/prune/curves.h"
#include "engine/api/exportchecks.h"
#include "engine/core/strings.h"

#include <utility>

namespace headscope::cli {
namespace {

/// Before the long run, for the smallest export that could come of it.
void checkRoom(const WorkspaceHandle& workspace, const PruneRequest& pruning, ExportRequest request) {
    for (const auto head : removableHeads(pruning, infoOf(workspace).layout))
        request.mask.setOff(head);
    for (const auto head : pruning.off)
        request.mask.setOff(head);
    requireExportRoom(workspace, request);
}

std::string describeChoice(const PruningCurve& curve) {
    const auto& pruning = curve.plan.request;
    const auto method = concat("by the method '", pruneMethodName(pruning.method), "'");
    auto text = pruning.off.empty() ? concat("Chosen ", method, ".")
                : pruning.off == curve.points.back().mask().offHeads()
                    ? "Named on the command line."
                    : concat("Named on the command line: ", pruning.off.size(), ". The rest were chosen ", method, ".");
    if (!pruning.locked.empty())
        text += concat(" Heads locked by hand: ", pruning.locked.size(), ".");
    if (curve.status != PruningCurve::Status::Finished)
        text += " The run was stopped here.";
    return text + ' ' + curve.split.description;
}

class PruneRun {
public:
    PruneRun(Engine& engine, const Arguments& arguments, PruningPlan plan, ExportRequest exporting)
        : m_engine(engine), m_arguments(arguments), m_exporting(std::move(exporting)),
          m_store(arguments.study.empty() ? keptRunOf(arguments) : arguments.study), m_curve{.plan = std::move(plan)} {}

    Report run() {
        try {
            prune();
            m_curve.status = PruningCurve::Status::Finished;
        } catch (const std::exception& error) {
            if (m_curve.points.size() < 2)
                throw;
            m_curve.status = PruningCurve::Status::Stopped;
            noteEnding(error);
        }
        const auto ending = std::exchange(m_report, describeCurve(m_curve, m_engine.seconds()));
        m_report.hasFailed = ending.hasFailed;
        m_report.wasInterrupted = ending.wasInterrupted;
        printWarning(last().measured.evaluation.labelWarning);
        const bool isInStudy = m_engine.addToStudy([this](Study& study) { addTo(study); });
        saveCsv(m_arguments, csvOf(m_curve));
        try {
            if (isFinished() && !last().mask().isEmpty())
                m_exporting.folder.empty() ? measureWithOriginalWeights() : exportResult();
        } catch (const std::exception& error) {
            noteEnding(error);
        }
        keepWhatIsLeft(isInStudy);
        if (last().mask().isEmpty() && !m_exporting.folder.empty())
            printNote("No head is removed, so nothing is exported.");
        auto headline = last().measured.headline;
        headline.sentence += isFinished() ? "" : " The run was stopped there.";
        leadWith(m_report, headline);
        return m_report;
    }

private:
    const CurvePoint& last() const { return m_curve.points.back(); }
    bool isFinished() const { return m_curve.status == PruningCurve::Status::Finished; }
    void addTo(Study& study) const { addEntry(study, m_curve, last(), describeChoice(m_curve)); }

    void noteEnding(const std::exception& error) {
        const bool isInterrupt = dynamic_cast<const Cancelled*>(&error) != nullptr;
        (isInterrupt ? m_report.wasInterrupted : m_report.hasFailed) = true;
        printRaw(isInterrupt ? "Interrupted.\n" : concat("error: ", error.what(), '\n'));
    }

    std::vector<PruningCurve> storedCurves() {
        const auto data = m_curve.plan.data();
        SaveRequest request{m_store, {.sets = {data.calibration}}, SaveRequest::Mode::Extend};
        if (data.evaluation)
            request.study.sets.push_back(data.evaluation);
        try {
            if (std::error_code unreadable; exists(m_store, unreadable))
                return m_engine.run<Study>(&Session::previewSave, request).results.curves;
        } catch (const InputError&) {
            // The model or the data has changed since that run was kept. --study has been checked already.
            return {};
        }
        return {};
    }

    void prune() {
        auto request = m_curve.plan.request;
        for (auto& curve : storedCurves()) {
            if (!curve.isResumedBy(m_curve.plan))
                continue;
            // Its last point has the weights, and stays until another is reached.
            m_curve = curve;
            request = curve.resume(infoOf(m_curve.plan.calibration).layout);
            printNote(
                concat("Resuming from ", last().mask().count(), " heads removed, as ", m_store.string(), " has it."));
        }
        m_engine.follow<PruneUpdate>([this](PruneUpdate update) { take(std::move(update)); }, &Session::prune,
                                     m_curve.plan.calibration, request);
    }

    /// Only the last point keeps its weights.
    void take(PruneUpdate update) {
        m_curve.split = std::move(update.split);
        if (!update.point)
            return m_engine.note(trimmed(m_curve.split.description + ' ' + m_curve.split.forecast));
        std::erase_if(m_curve.points, [count = update.point->mask().count()](const CurvePoint& resumed) {
            return resumed.mask().count() >= count;
        });
        if (!m_curve.points.empty())
            m_curve.points.back().measured.evaluation.mask = last().mask().withOriginalWeights();
        m_curve.points.push_back(curvePointOf(std::move(*update.point), m_curve.plan.calibration));
        const auto& estimate = last().measured.evaluation.estimates.front();
        m_engine.note(concat("Heads removed: ", last().mask().count(), ". ", metricTitle(estimate.metric), ": ",
                             spellFigure(estimate.value, estimate.metric)));
    }

    void exportResult() {
        const auto& pruning = m_curve.plan.request;
        const auto& data = m_curve.split.reportingSet;
        const auto origin = originOf(m_curve, last(), describeChoice(m_curve), false);
        auto request = placedAs(m_exporting, exportRequestFor(last().mask(), origin, data));
        request.leftOut = {};
        request.metrics = pruning.metrics;
        request.decoding = pruning.decoding;
        const auto exported = describeExport(m_engine.run<ExportReport>(&Session::exportCheckpoint, data, request),
                                             request, infoOf(data));
        m_report.json["export"] = exported.json;
        m_report.text += '\n' + exported.text;
    }

    /// Whoever copies the heads to --off gets these figures, and not the refitted ones.
    void measureWithOriginalWeights() {
        if (!last().mask().weights())
            return;
        const auto& pruning = m_curve.plan.request;
        const TrialsRequest request{
            "Measuring", {last().mask().withOriginalWeights()}, {}, pruning.metrics, pruning.decoding};
        const auto estimates =
            m_engine.run<Trial>(&Session::runTrials, m_curve.split.reportingSet, request).evaluation.estimates;
        addEstimates(m_report.json["original_weights"], estimates, true);
        m_report.text += "\nThese heads off (--off) without the refitted weights:\n" + toTable(estimates, true);
    }

    void keepWhatIsLeft(bool isInStudy) {
        const bool isExported = m_report.json.contains("export");
        const bool isAtStake =
            !isFinished() || (!isExported && (last().mask().weights() || !m_exporting.folder.empty()));
        std::error_code ignored;
        if (m_arguments.study.empty() && !isAtStake)
            remove(m_store, ignored);
        if (!isAtStake || last().mask().isEmpty() || (!isInStudy && !keepInOwnStudy()))
            return;
        m_report.json["study"] = m_store.string();
        m_report.text += concat("\nThis model is kept in ", m_store.string(), ", which the window opens. ",
                                "`headscope-cli export --study` writes it as a checkpoint.",
                                isFinished() ? "\n" : " The same command goes on from here.\n");
    }

    bool keepInOwnStudy() {
        m_store = keptRunOf(m_arguments);
        SaveRequest request{m_store, {.decoding = m_arguments.decoding}};
        addTo(request.study);
        try {
            create_directories(m_store.parent_path());
            m_engine.saveStudy(request);
            printNote(concat("The latest ", mostKeptRuns, " such runs are kept. --out or --study keeps one for good."));
            for (const auto& older : removeOldKeptRuns(m_store.parent_path()))
                printNote(concat("The oldest has been removed: ", older.string()));
            return true;
        } catch (const std::exception& error) {
            printWarning(concat("The model could not be kept; --out or --study names a place for it. ", error.what()));
            return false;
        }
    }

    Engine& m_engine;
    const Arguments& m_arguments;
    ExportRequest m_exporting;
    /// The study that a stopped run goes into, and is resumed from.
    std::filesystem::path m_store;
    PruningCurve m_curve;
    Report m_report;
};

} // namespace

Report runPruning(Engine& engine, const Arguments& arguments, const PruningPlan& plan, const ExportRequest& exporting) {
    if (!exporting.folder.empty())
        checkRoom(plan.calibration, plan.request, exporting);
    return PruneRun(engine, arguments, plan, exporting).run();
}

} // namespace headscope::cli
