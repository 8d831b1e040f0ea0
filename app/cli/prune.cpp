#include "engine/analyses/prune/prune.h"
#include "app/cli/exporting.h"
#include "app/cli/keptrun.h"
#include "engine/analyses/prune/curves.h"
#include "engine/api/exportchecks.h"
#include "engine/probe/trialsjob.h"

namespace headscope::cli {
namespace {

/// Prunes, or goes on from a stopped run, and exports. Whatever ends it, what it has finished is in the report, and is
/// kept in a study unless it was exported.
class PruneCommand : public AnalysisCommand {
public:
    PruneCommand() : AnalysisCommand(PruneAnalysis()) {}

    void fields(Fields& fields) override {
        AnalysisCommand::fields(fields);
        declareExportFolder(fields, m_exporting);
        declareExportFormat(fields, m_exporting);
    }

    Report run() override {
        checkOptions();
        adoptFormat();
        Engine engine(arguments, Engine::Labels::LeaveToCommand);
        auto subject = engine.openSubject(true);
        if (subject.second && areSameSet(subject.set, subject.second))
            subject.second = nullptr;
        pose(engine, subject);
        checkRoom();
        m_store = arguments.study.empty() ? keptRunOf(arguments, m_curve.plan.request.shapes) : arguments.study;
        // Only the first rank searches, but all must agree on the steps of a distillation.
        if (arguments.ranks->isFirst() || m_pruning.repeatsStoredRun)
            m_pruning.resume(storedStudy(engine));
        if (!arguments.ranks->isFirst()) {
            engine.run(m_pruning);
            return {};
        }
        try {
            engine.run(m_pruning);
        } catch (const std::exception& error) {
            if (m_curve.points.size() < 2)
                throw;
            noteEnding(error);
        }
        m_report = reportOn(m_pruning, engine.seconds());
        saveFiles(m_pruning);
        try {
            if (m_curve.isFinished && !last().mask().isEmpty())
                m_exporting.folder.empty() ? measureWithOriginalWeights(engine) : exportResult(engine);
        } catch (const std::exception& error) {
            noteEnding(error);
        }
        if (!arguments.held)
            keepWhatIsLeft(engine);
        if (last().mask().isEmpty() && !m_exporting.folder.empty())
            console().note(m_curve.plan.request.aimsAtSpeed() ? "Nothing is removed, so nothing is exported."
                                                              : "No head is removed, so nothing is exported.");
        auto headline = last().measured.headline;
        headline.sentence += m_curve.isFinished ? "" : " The run was stopped there.";
        leadWith(m_report, headline);
        m_report.wasInterrupted = m_wasInterrupted;
        return m_report;
    }

private:
    const CurvePoint& last() const { return m_curve.points.back(); }

    void checkOptions() const {
        const auto& given = arguments.given;
        const auto& request = m_curve.plan.request;
        if (arguments.ranks->count() > 1 && !request.distil.isWanted())
            throw InputError("'prune' runs in one process, unless it distils (--distil).");
        if (!given.contains("--remove") && !request.maxDrop && !request.speedUp)
            throw InputError("Give a budget: --speedup 2, --remove 40%, or --max-drop 1.");
        for (const char* option : {"--remove", "--step"})
            if (given.contains(option) && request.aimsAtSpeed())
                throw InputError(option, " counts heads, and cannot be given with --speedup or --parts.");
        for (const char* option : {"--batch", "--length", "--speed-by"})
            if (given.contains(option) && !request.aimsAtSpeed())
                throw InputError(option, " says how speed is measured. Ask for one (--speedup).");
        if (request.distil.minutes && request.distil.steps > 0)
            throw InputError("Give either --distil or --distil-steps.");
        if (arguments.ablation.kind != AblationKind::Zero)
            throw InputError("Pruning removes heads, which is zero ablation. Leave out --ablation.");
        if (given.contains("--seeds") && m_curve.plan.request.method != PruneMethod::Random)
            throw InputError("Only --method random draws several orders (--seeds).");
        for (const char* option : {"--format", "--int8", "--keep-type"})
            if (given.contains(option) && m_exporting.folder.empty())
                throw InputError(option, " describes an export. Name its folder (--out).");
        const auto& folder = m_exporting.folder;
        if (folder.empty())
            return;
        requireExportFolder(folder);
        for (const auto& [option, file] : {std::pair{"--csv", arguments.csv}, {"--study", arguments.study}})
            if (isSameFile(file, folder) ||
                (!file.empty() && isSameFile(absolute(file).parent_path() / "", folder / "")))
                throw InputError(option,
                                 " lies in the folder of --out, which takes the model alone. Put it beside that.");
    }

    void adoptFormat() {
        auto& request = m_pruning.curve.plan.request;
        const auto needed = shapesOf(m_exporting.format);
        if (!arguments.given.contains("--shapes"))
            request.shapes = needed;
        else if (needed != Shapes::Any && needed != request.shapes)
            throw InputError("--format ", shapesName(needed), " needs its own shapes. Leave out --shapes.");
        // llama.cpp spends its time on one token after another.
        if (request.shapes == Shapes::Gguf && request.aimsAtSpeed() && request.timed == TimedWork())
            request.timed = {1, 1};
    }

    /// Before the long run, for the smallest export that could come of it.
    void checkRoom() const {
        if (m_exporting.folder.empty() || !arguments.ranks->isFirst())
            return;
        requireExportFormat(m_curve.plan.calibration, m_exporting);
        auto smallest = m_exporting;
        const auto& request = m_curve.plan.request;
        if (request.searchesShapes()) {
            smallest.format = ExportFormat::Compatible;
        } else {
            smallest.mask = m_pruning.subject.mask;
            for (const auto head : removableHeads(request, m_curve.layout()))
                smallest.mask.setOff(head);
        }
        requireExportRoom(m_curve.plan.calibration, smallest);
    }

    Study storedStudy(Engine& engine) const {
        if (arguments.held)
            return arguments.held->whole;
        try {
            std::error_code unreadable;
            return exists(m_store, unreadable)
                       ? engine.call<Study>(&Session::previewSave,
                                            SaveRequest{m_store, engine.study(), SaveRequest::Mode::Extend})
                       : Study();
        } catch (const InputError&) {
            // The model or the data has changed since that run was kept. --study has been checked already.
            return {};
        }
    }

    void noteEnding(const std::exception& error) {
        if (dynamic_cast<const Cancelled*>(&error))
            m_wasInterrupted = true;
        else
            console().fail(error.what());
    }

    void exportResult(Engine& engine) {
        const auto& data = m_curve.split.reportingSet;
        auto request = exportRequestFor(last().mask(), originOf(m_curve, last(), false), data);
        request.leftOut = {};
        request.metrics = m_curve.plan.request.metrics;
        request.decoding = arguments.decoding;
        request.speed = last().measured.speed;
        chooseFormat(m_exporting, arguments, data, request.mask, m_curve.plan.request.searchesShapes());
        const auto exported = exportAs(m_exporting, engine, data, request);
        m_report.json["export"] = exported.json;
        m_report.text += '\n' + exported.text;
    }

    /// Whoever copies the heads to --off gets these figures, and not the refitted ones.
    void measureWithOriginalWeights(Engine& engine) {
        if (!last().mask().weights() || last().mask().isShrunken())
            return;
        const TrialsRequest request{
            "Measuring", {last().mask().withOriginalWeights()}, {}, m_curve.plan.request.metrics, arguments.decoding};
        Evaluation bare;
        engine.listen<Trial>([&bare](const Trial& trial) { bare = trial.evaluation; },
                             [&](auto listener) {
                                 return engine.session().submit(createTrialsJob, m_curve.split.reportingSet, request,
                                                                std::move(listener));
                             });
        addEstimates(m_report.json["original_weights"], bare.estimates);
        m_report.text += '\n' + toText({"These heads off (--off) without the refitted weights:",
                                        EstimateRows::byMetric(bare.estimates, bare.done)});
    }

    void keepWhatIsLeft(Engine& engine) {
        const bool isAtStake = !m_curve.isFinished || (!m_report.json.contains("export") &&
                                                       (last().mask().weights() || !m_exporting.folder.empty()));
        std::error_code ignored;
        if (arguments.study.empty() && !isAtStake)
            remove(m_store, ignored);
        if (!isAtStake || last().mask().isEmpty() || (!engine.hasAddedToStudy() && !keepInOwnStudy(engine)))
            return;
        m_report.json["study"] = m_store.string();
        m_report.text += concat("\nThis model is kept in ", m_store.string(),
                                ", which the window opens. `headscope-cli export --study` writes it as a checkpoint.",
                                m_curve.isFinished ? "\n" : " The same command goes on from here.\n");
    }

    bool keepInOwnStudy(Engine& engine) {
        m_store = keptRunOf(arguments, m_curve.plan.request.shapes);
        try {
            create_directories(m_store.parent_path());
            engine.saveStudy({m_store, studyOf(engine.study(), {.results = {m_pruning.clone()}})});
            console().note(
                concat("The latest ", mostStateFiles, " such runs are kept. --out or --study keeps one for good."));
            for (const auto& older : removeOldStateFiles(keptRunPrefix))
                console().note(concat("The oldest has been removed: ", older.string()));
            return true;
        } catch (const std::exception& error) {
            console().warn(
                concat("The model could not be kept; --out or --study names a place for it. ", error.what()));
            return false;
        }
    }

    PruneAnalysis& m_pruning = analysis<PruneAnalysis>();
    const PruningCurve& m_curve = m_pruning.curve;
    ExportRequest m_exporting;
    /// The study that a stopped run goes into, and is resumed from.
    std::filesystem::path m_store;
    Report m_report;
    bool m_wasInterrupted = false;
};

} // namespace

CommandEntry pruneCommand() {
    return entryOf(PruneAnalysis::description, std::make_shared<PruneCommand>());
}

} // namespace headscope::cli
