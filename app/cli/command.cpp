#include "app/cli/command.h"

#include "engine/core/wording.h"
#include "engine/task/placecheck.h"

#include <iostream>
#include <utility>

namespace headscope::cli {

Report Command::answer() {
    auto report = run();
    if (!console().warnings().empty())
        report.json["warnings"] = console().warnings();
    for (const auto& warning : console().warnings())
        report.text += concat("Warning: ", warning, '\n');
    report.hasFailed = report.hasFailed || !console().errors().empty();
    return report;
}

void AnalysisCommand::fields(Fields& fields) {
    const auto& kind = m_analysis->kind();
    arguments.declare(fields, kind.needs);
    m_analysis->fields(fields);
    if (kind.needs.trials)
        declareResume(fields, arguments);
    // A study keeps results by their model and test set.
    if (kind.needs.model != Needs::Use::None && kind.needs.data != Needs::Use::None)
        declareStudy(fields, arguments);
    declareCsv(fields, arguments);
}

void AnalysisCommand::pose(Engine& engine, const Subject& subject) {
    m_analysis->subject = subject;
    // Heads can be read only now.
    const auto bound = m_analysis->boundFields();
    for (const auto& field : bound.all())
        if (field.kind == Field::Kind::Heads && arguments.given.contains(field.name))
            field.set(arguments.given.at(field.name));
    m_analysis->prepare();
    // The others may read a typed text, and check what they read.
    if (m_analysis->kind().needs.data == Needs::Use::Required)
        console().warn(checkPlaces(*subject.set, subject.mask));
    if (arguments.ablation.kind != AblationKind::Zero)
        m_analysis->subject.mask = engine.withAblation(m_analysis->subject);
    m_analysis->resume(engine.study());
}

Report AnalysisCommand::run() {
    m_analysis->takeInputs(arguments);
    const auto& needs = m_analysis->kind().needs;
    Engine engine(arguments);
    if (needs.model != Needs::Use::None)
        pose(engine, engine.openSubject(needs.trials));
    auto answer = m_analysis;
    const bool streams =
        m_analysis->kind().isStreamed && !arguments.json && !arguments.isGuest && arguments.ranks->isFirst();
    std::string shown;
    engine.follow(*m_analysis, [&](const Analysis& latest) {
        answer = latest.clone();
        if (const auto text = streams ? latest.text() : ""; streams && text.starts_with(shown))
            std::cout << text.substr(std::exchange(shown, text).size()) << std::flush;
    });
    saveFiles(*answer);
    auto report = reportOn(*answer, engine.seconds());
    if (streams)
        report.text = shown == answer->text() ? "" : '\n' + answer->text();
    return report;
}

Report AnalysisCommand::reportOn(const Analysis& answer, double seconds) const {
    for (const auto& [text, isWarning] : answer.caveats())
        if (!text.empty())
            isWarning ? console().warn(text) : console().note(text);
    Report report{.answers = {answer.clone()}};
    if (!arguments.json)
        report.text = concat(answer.text(), "Time: ", spellDuration(seconds), '\n');
    if (!arguments.json && !arguments.isGuest)
        return report;
    report.json = answer.json();
    if (answer.subject.set)
        report.json.update(
            {{"device", answer.subject.info().device}, {"precision", precisionName(answer.subject.info().precision)}});
    report.json["seconds"] = seconds;
    return report;
}

void AnalysisCommand::saveFiles(const Analysis& answer) const {
    if (arguments.ranks->isFirst())
        for (const auto& [path, text] : answer.files(arguments.csv))
            console().saveOutput(path, text);
}

CommandEntry entryOf(const AnalysisKind& kind, std::shared_ptr<Command> command) {
    return {{std::string(kind.command), std::string(kind.summary), std::string(kind.example)}, {std::move(command)}};
}

void declareCsv(Fields& fields, Arguments& arguments) {
    fields.path("--csv", arguments.csv, "Also write the figures as CSV", Field::Kind::Output);
}

void declareStudy(Fields& fields, Arguments& arguments) {
    fields.path("--study", arguments.study, "Add the results to this .headscope file, which the window opens",
                Field::Kind::Output);
}

void declareResume(Fields& fields, Arguments& arguments) {
    fields.path("--resume", arguments.resume, "Keep each mask's figures in this file, and skip those that it has",
                Field::Kind::Output);
}

void leadWith(Report& report, const Headline& headline) {
    if (headline.sentence.empty())
        return;
    Json json{{"verdict", headline.verdict ? Json(verdictName(*headline.verdict)) : Json()},
              {"headline", headline.sentence}};
    if (report.json.is_object())
        json.update(report.json);
    report.json = std::move(json);
    report.text.insert(0, headline.sentence + "\n\n");
}

} // namespace headscope::cli
