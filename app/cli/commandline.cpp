#include "app/cli/commandline.h"

#include "engine/core/errors.h"

#include <CLI/CLI.hpp>

namespace headscope::cli {

void Options::flag(const std::string& name, bool& target, const std::string& help) {
    m_command.add_flag(name, target, help);
}

void Options::value(const std::string& name, const std::function<void(const std::string&)>& store,
                    const std::string& help, const std::string& typeName) {
    m_command.add_option_function<std::string>(name, store, help)->type_name(typeName);
}

void Options::values(const std::string& name, const std::function<void(const Texts&)>& store, const std::string& help,
                     const std::string& typeName) {
    m_command.add_option_function<Texts>(name, store, help)->type_name(typeName);
}

void Options::choice(const std::string& name, const Texts& choices, const std::function<void(std::size_t)>& store,
                     const std::string& help) {
    const auto storeIndex = [choices, store](const std::string& text) {
        store(std::ranges::find(choices, text) - choices.begin());
    };
    m_command.add_option_function<std::string>(name, storeIndex, help)->check(CLI::IsMember(choices));
}

void Options::require(const std::string& name) {
    m_command.get_option(name)->required();
}

Action parseCommandLine(int argc, char** argv, Arguments& arguments) {
    CLI::App app("See which attention heads of a Transformer matter, and remove the rest.", "headscope-cli");
    app.set_version_flag("--version", "Headscope " HEADSCOPE_VERSION);
    app.require_subcommand(1);
    Action chosen;
    for (const auto& description : allCommands()) {
        auto* command = app.add_subcommand(description.name, description.summary);
        command->footer(concat("Example:\n  headscope-cli ", description.name, ' ', description.example));
        Options options(*command, arguments);
        options.flag("--json", arguments.json, "Print one JSON object instead of a table");
        command->callback([&, description, action = description.declare(options)] {
            if (arguments.ranks->count() > 1 && !description.isParallel)
                throw InputError("'", description.name,
                                 "' runs in one process. Only eval, heads, gates and train share ",
                                 "their work among ranks.");
            chosen = action;
        });
    }
    try {
        app.parse(argc, argv);
        for (const auto* option : app.get_subcommands().front()->parse_order())
            arguments.given[option->get_name()] = option->results();
    } catch (const CLI::Success& request) {
        app.exit(request);
        return nullptr;
    } catch (const CLI::ParseError& error) {
        const auto used = app.get_subcommands();
        if (used.empty() && argc > 1)
            throw InputError("'", argv[1], "' is not a command. See headscope-cli --help.");
        throw InputError(error.what(), ". See headscope-cli ", used.empty() ? "" : used.front()->get_name() + ' ',
                         "--help.");
    }
    return chosen;
}

} // namespace headscope::cli
