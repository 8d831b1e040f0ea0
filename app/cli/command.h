#pragma once

#include "app/cli/engine.h"
#include "app/options/parser.h"
#include "engine/study/jsonfigures.h"

namespace headscope::cli {

using Json = OrderedJson;

/// A command's answer, for programs and for people.
struct Report {
    Json json;
    std::string text;
    /// It is printed all the same, and the status is 1.
    bool hasFailed = false;
    /// Likewise, with the status of an interrupt.
    bool wasInterrupted = false;
    /// For a notebook to draw.
    std::vector<std::shared_ptr<const Analysis>> answers;
    /// What --csv saves. Empty: the first answer's.
    CsvTable table;
};

/// One run of a command.
class Command {
public:
    Arguments arguments;

    virtual ~Command() = default;
    /// Each option but --json.
    virtual void fields(Fields& fields) = 0;
    virtual Report run() = 0;
    /// Whether ranks share its work.
    virtual bool isParallel() const { return false; }
    /// Runs it, and adds the warnings to the report.
    Report answer();

protected:
    Console& console() const { return *arguments.console; }
};

struct CommandEntry {
    Syntax syntax;
    /// With several, the value of a required choice picks one.
    std::vector<std::shared_ptr<Command>> variants;
};

/// The command of an analysis: its options, its answer, its files and its notes.
class AnalysisCommand : public Command {
public:
    explicit AnalysisCommand(const Analysis& unasked) : m_analysis(unasked.clone()) {}

    void fields(Fields& fields) override;
    Report run() override;
    bool isParallel() const override { return m_analysis->kind().needs.ranks; }

protected:
    template <typename Wanted>
    Wanted& analysis() {
        return static_cast<Wanted&>(*m_analysis);
    }
    /// Gives the analysis its subject, checks it, and then prepares the ablation.
    void pose(Engine& engine, const Subject& subject);
    /// Prints its caveats too.
    Report reportOn(const Analysis& answer, double seconds) const;
    void saveFiles(const Analysis& answer) const;

private:
    std::shared_ptr<Analysis> m_analysis;
};

/// Named and described as the analysis is.
CommandEntry entryOf(const AnalysisKind& kind, std::shared_ptr<Command> command);
void declareCsv(Fields& fields, Arguments& arguments);
void declareStudy(Fields& fields, Arguments& arguments);
void declareResume(Fields& fields, Arguments& arguments);
/// Puts the verdict and the sentence before all else, if there is a sentence.
void leadWith(Report& report, const Headline& headline);

} // namespace headscope::cli
