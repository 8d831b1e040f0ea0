#include "app/cli/commandline.h"
#include "engine/core/version.h"

#include <fmt/format.h>

namespace headscope::cli {
namespace {

/// So that no line is taken for a request, and options can be copied.
std::string roffText(const std::string& text) {
    return "\\&" + replaceAll(replaceAll(replaceAll(text, "\\", "\\e"), "-", "\\-"), "\n", "\n\\&");
}

std::string manSection(const Syntax& command, const std::string& program) {
    auto section = fmt::format(".SS {}\n{}.\n.PP\n.EX\n{}\n.EE\n", roffText(command.name), roffText(command.summary),
                               roffText(concat(program, ' ', command.name, ' ', command.example)));
    for (const auto& field : command.fields)
        section += fmt::format(
            ".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n", roffText(field.name),
            replaceAll(roffText(field.choices.empty() ? field.placeholder : join(field.choices, "|")), "|", "|\\:"),
            roffText(field.help), field.isRequired ? " (required)" : "");
    return section;
}

class ManCommand : public Command {
public:
    void fields(Fields&) override {}

    Report run() override {
        const auto program = programSyntax();
        std::string sections;
        for (const auto& command : commandSyntaxes())
            sections += manSection(command, program.name);
        const auto page = fmt::format(R"(.TH HEADSCOPE\-CLI 1 "" "Headscope {0}"
.nh
.ad l
.SH NAME
{1} \- {2}
.SH SYNOPSIS
\fB{1}\fR \fICOMMAND\fR [\fIOPTION\fR]...
.SH DESCRIPTION
A head is named by its kind, layer and number, as in enc.0.3, dec.5.1 or cross.2.7, where * stands for all.
Results go to standard output, and notes and progress to standard error.
.SH COMMANDS
{3}.SH EXIT STATUS
0 on success, 2 for bad input, 130 after an interrupt, and 1 for any other failure.
.SH SEE ALSO
The manual, in share/doc/headscope.
)",
                                      releaseNumber(), roffText(program.name), roffText(program.summary), sections);
        return {{{"page", page}}, page};
    }
};

} // namespace

CommandEntry manCommand() {
    return {{"man", "Print the manual page", "| man -l -"}, {std::make_shared<ManCommand>()}};
}

} // namespace headscope::cli
