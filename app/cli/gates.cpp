#include "engine/analyses/gates/gates.h"
#include "app/cli/exporting.h"
#include "engine/api/exportchecks.h"

namespace headscope::cli {
namespace {

/// Exports each level as it ends.
class GatesCommand : public AnalysisCommand {
public:
    GatesCommand() : AnalysisCommand(GateAnalysis()) {}

    void fields(Fields& fields) override {
        AnalysisCommand::fields(fields);
        declareExportFormat(fields, m_exporting);
    }

    Report run() override {
        auto& gates = analysis<GateAnalysis>();
        gates.takeInputs(arguments);
        gates.pausesAfterLevel = true;
        // Its --precision is that of training, which starts from exact weights.
        arguments.open.precision = Precision::Fp32;
        Engine engine(arguments, Engine::Labels::LeaveToCommand);
        auto subject = engine.openSubject(false);
        if (subject.second && areSameSet(subject.set, subject.second))
            subject.second = nullptr;
        pose(engine, subject);
        requireExportFormat(subject.set, m_exporting);
        if (m_exporting.format == ExportFormat::Stock)
            throw InputError("Gates leave layers with different numbers of heads, which a stock config cannot state. "
                             "Export them as compact.");

        auto levels = Json::array();
        std::string headlines;
        double total = 0;
        while (!gates.pending.empty()) {
            engine.run(gates);
            const double seconds = engine.seconds();
            total += seconds;
            const auto& level = *gates.lastLevel->result;
            headlines += level.target.isControl() ? "" : level.headline.sentence + '\n';
            if (gates.showsControl || !level.target.isControl())
                levels.push_back({{"export", arguments.ranks->isFirst() ? exportLevel(engine, gates) : Json()},
                                  {"seconds", seconds}});
        }
        saveFiles(gates);
        auto report = reportOn(gates, total);
        for (std::size_t index = 0; index < levels.size(); ++index)
            report.json["levels"][index].update(levels[index]);
        report.text = concat(headlines, '\n', report.text, "Each level's model is in its folder in ",
                             gates.plan.request.training.folder.string(), ".\n");
        return report;
    }

private:
    Json exportLevel(Engine& engine, const GateAnalysis& gates) {
        const auto& request = gates.plan.request;
        const auto& split = gates.lastLevel->split;
        const auto& level = *gates.lastLevel->result;
        m_exporting.folder = request.training.folder / level.target.name();
        if (std::filesystem::exists(m_exporting.folder)) {
            console().note(m_exporting.folder.string() + " was exported before, and stays as it is.");
            return {{"folder", m_exporting.folder.string()}};
        }
        // Heads that are named may have been picked with these figures in sight.
        const ExportRequest exported{.mask = level.mask(),
                                     .origin = originOf(level.target, request.mode, split),
                                     .dataChoseMask = !request.off.empty() || !request.locked.empty(),
                                     .metrics = request.training.metrics,
                                     .decoding = request.training.decoding,
                                     .headline = level.headline};
        Json json;
        console().writeOutput("The training is saved, and --resume goes on from this export. ",
                              [&] { json = exportAs(m_exporting, engine, split.reportingSet, exported).json; });
        return json;
    }

    ExportRequest m_exporting;
};

} // namespace

CommandEntry gatesCommand() {
    return entryOf(GateAnalysis::description, std::make_shared<GatesCommand>());
}

} // namespace headscope::cli
