#include "app/cli/command.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/random/random.h"
#include "engine/core/wording.h"

namespace headscope::cli {
namespace {

/// The mask on the test set, among random masks, and on the second set.
class EvalCommand : public AnalysisCommand {
public:
    EvalCommand() : AnalysisCommand(ImpactAnalysis()) {}

    void fields(Fields& fields) override {
        AnalysisCommand::fields(fields);
        m_random.fields(fields);
    }

    Report run() override {
        if (m_random.sample > 0 && m_random.count == 0)
            throw InputError("--sample belongs to --random. To measure fewer examples, use --limit.");
        Engine engine(arguments, Engine::Labels::LeaveToCommand);
        auto subject = engine.openSubject(false);
        auto& impact = analysis<ImpactAnalysis>();
        impact.isOnlyMask = true;
        impact.alwaysCompares = arguments.off.has_value();

        auto confirmation = impact;
        confirmation.outputsFile.clear();
        m_random.subject = confirmation.subject = subject;
        confirmation.subject.set = std::exchange(subject.second, nullptr);
        confirmation.subject.second = m_random.subject.second = nullptr;
        for (const auto metric : confirmation.subject.set ? impact.metrics : std::vector<Metric>())
            requireMetric(confirmation.subject.set, metric);
        if (confirmation.subject.set)
            confirmation.prepare();
        if (m_random.count > 0)
            m_random.prepare();
        pose(engine, subject);
        m_random.subject.mask = confirmation.subject.mask = impact.subject.mask;

        engine.run(impact);
        saveFiles(impact);
        auto report = reportOn(impact, engine.seconds());
        auto table = impact.table();
        if (m_random.count > 0) {
            engine.run(m_random);
            if (m_random.trials.size() > 1)
                report.json["random"] = m_random.json();
            report.text += '\n' + m_random.text();
            report.answers.push_back(m_random.clone());
            for (const auto& trial : m_random.trials | std::views::drop(1))
                appendEvaluation(table, subject.info(), trial, "random", true);
        }
        if (confirmation.subject.set) {
            engine.run(confirmation);
            const auto confirmed = reportOn(confirmation, engine.seconds());
            const auto warning = heldOutWarning(confirmation.subject.info(), subject.info(),
                                                engine.study().referenceTexts(impact.subject.mask.ablation()));
            console().warn(warning);
            report.json["held_out"] = confirmed.json;
            report.json["is_held_out"] = warning.empty();
            report.text += '\n' + confirmed.text;
            report.answers.push_back(confirmed.answers.front());
            appendEvaluation(table, confirmation.subject.info(), *confirmation.evaluation, "own", true);
        }
        if (arguments.ranks->isFirst())
            console().saveOutput(arguments.csv, toCsv(table));
        report.table = std::move(table);
        return report;
    }

private:
    RandomAnalysis m_random;
};

} // namespace

CommandEntry evalCommand() {
    return entryOf(ImpactAnalysis::description, std::make_shared<EvalCommand>());
}

} // namespace headscope::cli
