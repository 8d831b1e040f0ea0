#include "app/options/parser.h"

#include "engine/core/version.h"

#include <CLI/CLI.hpp>

namespace headscope {
namespace {

void declare(CLI::App& app, const Syntax& syntax, const std::string& call) {
    app.footer(concat("Example:\n  ", call, ' ', syntax.example));
    for (const auto& field : syntax.fields) {
        if (field.kind == Field::Kind::Flag) {
            app.add_flag(field.name)->description(field.help);
            continue;
        }
        auto* option = field.isList ? app.add_option_function<Texts>(field.name, [](const Texts&) {})
                                    : app.add_option_function<std::string>(field.name, [](const std::string&) {});
        option->description(field.help)
            ->type_name(field.choices.empty() ? field.placeholder : join(field.choices, "|"))
            ->required(field.isRequired);
    }
}

} // namespace

void Syntax::add(const Fields& more) {
    for (auto field : more.all()) {
        if (const auto known = std::ranges::find(fields, field.name, &Field::name); known != fields.end()) {
            for (const auto& choice : field.choices)
                if (std::ranges::count(known->choices, choice) == 0)
                    known->choices.push_back(choice);
            known->isRequired = known->isRequired && field.isRequired;
            continue;
        }
        if (const auto usual = field.get(); !usual.empty() && !field.isRequired && !field.isSpeltOut)
            field.help += concat(" (default: ", join(usual, ","), ')');
        fields.push_back(std::move(field));
    }
}

std::optional<ParsedArguments> parseArguments(const Syntax& program, const std::vector<Syntax>& commands, Texts words) {
    CLI::App app(program.summary, program.name);
    app.set_version_flag("-v,--version", "Headscope " + releaseNumber());
    ParsedArguments parsed;
    if (commands.empty())
        declare(app, program, program.name);
    else
        app.require_subcommand(1);
    if (!program.operand.empty())
        app.add_option("file", parsed.operand, program.operand);
    for (const auto& command : commands)
        declare(*app.add_subcommand(command.name, command.summary), command, program.name + ' ' + command.name);

    const auto first = words.empty() ? "" : words.front();
    std::ranges::reverse(words);
    try {
        app.parse(words);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        const auto used = app.get_subcommands();
        if (used.empty() && !commands.empty() && !first.empty())
            throw InputError("'", first, "' is not a command. See ", program.name, " --help.");
        throw InputError(error.what(), ". See ", program.name, used.empty() ? "" : ' ' + used.front()->get_name(),
                         " --help.");
    }
    const auto& used = commands.empty() ? app : *app.get_subcommands().front();
    parsed.command = std::ranges::find(commands, used.get_name(), &Syntax::name) - commands.begin();
    for (const auto* option : used.parse_order())
        if (option->nonpositional())
            parsed.given[option->get_name()] = option->results();
    return parsed;
}

} // namespace headscope
