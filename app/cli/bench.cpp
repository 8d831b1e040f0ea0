#include "app/cli/command.h"
#include "engine/analyses/speed/speed.h"

namespace headscope::cli {
namespace {

class BenchCommand : public AnalysisCommand {
public:
    BenchCommand() : AnalysisCommand(SpeedAnalysis()) {}

    void fields(Fields& fields) override {
        AnalysisCommand::fields(fields);
        fields.source("--against", m_against, "Another checkpoint to compare with, such as an export's source");
    }

    Report run() override {
        const auto& given = arguments.given;
        if (given.count("--off") + given.count("--remove") + given.count("--against") > 1)
            throw InputError("Give only one of --off, --remove and --against.");
        for (const char* option : {"--ablation", "--prefix", "--start-token", "--max-length"})
            if (given.contains(option))
                console().note(concat(option, " plays no part in a timing."));
        arguments.ablation.kind = AblationKind::Zero;
        Engine engine(arguments);
        auto subject = engine.openSubject(false);
        if (!m_against.empty())
            subject.second = openBaseline(engine, subject.info().task);
        pose(engine, subject);
        auto& speed = analysis<SpeedAnalysis>();
        engine.run(speed);
        saveFiles(speed);
        return reportOn(speed, engine.seconds());
    }

private:
    WorkspaceHandle openBaseline(Engine& engine, Task task) const {
        auto request = arguments.open;
        request.model = m_against;
        request.modelOptions.revision.clear();
        request.modelOptions.base.clear();
        auto baseline = engine.open(request);
        if (infoOf(baseline).task != task)
            throw InputError(m_against, " is for ", infoOf(baseline).task->name, " and --model for ", task->name,
                             ", so they do different work. Compare models for one task.");
        return baseline;
    }

    std::string m_against;
};

} // namespace

CommandEntry benchCommand() {
    return entryOf(SpeedAnalysis::description, std::make_shared<BenchCommand>());
}

} // namespace headscope::cli
