#include "app/cli/commandline.h"

#include <fmt/format.h>

namespace headscope::cli {
namespace {

enum class Shell { Bash, Zsh, Fish };

bool takesPath(const Field& field) {
    return field.kind == Field::Kind::Input || field.kind == Field::Kind::Output || field.kind == Field::Kind::Folder;
}

std::string withEscapes(std::string text, std::string_view special) {
    for (const char letter : special)
        text = replaceAll(text, std::string(1, letter), std::string{'\\', letter});
    return text;
}

std::string bashCompletion(const std::vector<Syntax>& commands) {
    Texts names;
    std::string options, values;
    for (const auto& command : commands) {
        names.push_back(command.name);
        Texts own;
        for (const auto& field : command.fields) {
            own.push_back(field.name);
            if (field.kind != Field::Kind::Flag)
                values += fmt::format("    '{} {}') words='{}'{} ;;\n", command.name, field.name,
                                      join(field.choices, " "), takesPath(field) ? "; compopt -o default" : "");
        }
        options += fmt::format("    '{} '*) words='{} --help' ;;\n", command.name, join(own, " "));
    }
    return fmt::format(R"(_headscope_cli() {{
    local words='{} --help --version' typed=$2 option=$3
    [[ $option != = ]] || option=${{COMP_WORDS[COMP_CWORD - 2]}}
    [[ $typed != = ]] || typed=
    ((COMP_CWORD == 1)) || case "${{COMP_WORDS[1]}} $option" in
{}{}    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -F _headscope_cli headscope-cli
)",
                       join(names, " "), values, options);
}

std::string zshCompletion(const std::vector<Syntax>& commands) {
    const auto quoted = [](const std::string& text) { return concat('\'', replaceAll(text, "'", "'\\''"), '\''); };
    std::string names, cases;
    for (const auto& command : commands) {
        names += concat("    ", quoted(command.name + ':' + command.summary), '\n');
        cases += concat("    ", command.name, ") _arguments");
        for (const auto& field : command.fields) {
            const bool isFlag = field.kind == Field::Kind::Flag;
            const auto action = takesPath(field)        ? "_files"
                                : field.choices.empty() ? " "
                                                        : concat('(', join(field.choices, " "), ')');
            cases +=
                " \\\n        " + quoted(concat(field.isList ? "*" : "", field.name, isFlag ? "[" : "=[",
                                                withEscapes(field.help, "\\[]:"), isFlag ? "]" : "]:value:" + action));
        }
        cases += " ;;\n";
    }
    return fmt::format(R"(#compdef headscope-cli
local -a subcommands=(
{})
if ((CURRENT == 2)); then
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                       names, cases);
}

std::string fishCompletion(const std::vector<Syntax>& commands) {
    std::string script = "complete -c headscope-cli -f\n";
    for (const auto& command : commands) {
        script += fmt::format("complete -c headscope-cli -n __fish_use_subcommand -a {} -d '{}'\n", command.name,
                              withEscapes(command.summary, "\\'"));
        for (const auto& field : command.fields)
            script += fmt::format("complete -c headscope-cli -n '__fish_seen_subcommand_from {}' -l {}{} -d '{}'\n",
                                  command.name, field.name.substr(2),
                                  field.kind == Field::Kind::Flag ? ""
                                  : takesPath(field)              ? " -r -F"
                                                                  : concat(" -x -a '", join(field.choices, " "), '\''),
                                  withEscapes(field.help, "\\'"));
    }
    return script;
}

class CompletionCommand : public Command {
public:
    void fields(Fields& fields) override {
        fields.choice("--shell", m_shell, {{"bash", Shell::Bash}, {"zsh", Shell::Zsh}, {"fish", Shell::Fish}},
                      "Whose script to print");
    }

    Report run() override {
        const auto write = m_shell == Shell::Bash  ? bashCompletion
                           : m_shell == Shell::Zsh ? zshCompletion
                                                   : fishCompletion;
        const auto script = write(commandSyntaxes());
        return {{{"script", script}}, script};
    }

private:
    Shell m_shell = Shell::Bash;
};

} // namespace

CommandEntry completionCommand() {
    return {{"completion", "Print a script that completes commands and options in a shell",
             "--shell bash > headscope-cli.bash"},
            {std::make_shared<CompletionCommand>()}};
}

} // namespace headscope::cli
