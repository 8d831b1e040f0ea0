#include "app/cli/commandline.h"

#include "engine/analyses/catalogue.h"

namespace headscope::cli {

// Each is defined in the file of its name. The first four do more around an analysis than AnalysisCommand does.
CommandEntry evalCommand();
CommandEntry pruneCommand();
CommandEntry gatesCommand();
CommandEntry benchCommand();
CommandEntry compareCommand();
CommandEntry tokenizeCommand();
CommandEntry scoreCommand();
CommandEntry trainCommand();
CommandEntry exportCommand();
CommandEntry reportCommand();
CommandEntry selfTestCommand();

namespace {

std::vector<CommandEntry> allCommands() {
    std::vector commands{evalCommand(), pruneCommand(), gatesCommand(), benchCommand()};
    const auto written = std::ssize(commands);
    for (const auto& unasked : catalogue()) {
        const auto command = std::make_shared<AnalysisCommand>(*unasked);
        const auto known =
            std::ranges::find(commands, unasked->command(), [](const auto& entry) { return entry.syntax.name; });
        if (known == commands.end())
            commands.push_back(entryOf(unasked->kind(), command));
        else if (known - commands.begin() >= written)
            known->variants.push_back(command);
    }
    commands.insert(commands.end(), {compareCommand(), tokenizeCommand(), scoreCommand(), trainCommand(),
                                     exportCommand(), reportCommand(), selfTestCommand()});
    return commands;
}

Fields fieldsOf(Command& command) {
    Fields fields;
    command.fields(fields);
    fields.flag("--json", command.arguments.json, "Print one JSON object instead of a table");
    return fields;
}

/// The required choice, by which a command's variants differ. Null if there is none.
const Field* selectorOf(const Fields& fields) {
    const auto found = std::ranges::find_if(
        fields.all(), [](const Field& field) { return field.isRequired && !field.choices.empty(); });
    return found == fields.all().end() ? nullptr : &*found;
}

std::shared_ptr<Command> chosenVariant(const CommandEntry& entry, const GivenOptions& given) {
    if (entry.variants.size() == 1)
        return entry.variants.front();
    std::shared_ptr<Command> chosen;
    std::string name;
    Texts choices;
    // For each option, the choices that take it.
    std::map<std::string, Texts> owners;
    for (const auto& variant : entry.variants) {
        const auto fields = fieldsOf(*variant);
        const auto& selector = *selectorOf(fields);
        name = selector.name;
        choices.insert(choices.end(), selector.choices.begin(), selector.choices.end());
        if (std::ranges::count(selector.choices, given.at(name).front()) > 0)
            chosen = variant;
        for (const auto& field : fields.all())
            if (!field.isHarmless)
                owners[field.name].push_back(join(selector.choices, ", "));
    }
    if (!chosen)
        throw InputError(name, " takes one of ", join(choices, ", "), ", not '", excerpt(given.at(name).front()), "'.");
    for (const auto fields = fieldsOf(*chosen); const auto& [option, values] : given)
        if (!fields.find(option) && owners.contains(option))
            throw InputError(option, " belongs to ", name, ' ', join(owners.at(option), ", "), ".");
    for (const auto fields = fieldsOf(*chosen); const auto& field : fields.all())
        if (field.isRequired && !given.contains(field.name))
            throw InputError(field.name, " is required.");
    return chosen;
}

} // namespace

std::shared_ptr<Command> parseCommandLine(const Texts& words, std::shared_ptr<Ranks> ranks) {
    const auto commands = allCommands();
    std::vector<Syntax> syntaxes;
    for (const auto& [syntax, variants] : commands)
        for (auto& whole = syntaxes.emplace_back(syntax); const auto& variant : variants)
            whole.add(fieldsOf(*variant));
    const auto parsed = parseArguments(
        {"headscope-cli", "See which attention heads of a Transformer matter, and remove the rest."}, syntaxes, words);
    if (!parsed)
        return nullptr;
    auto command = chosenVariant(commands[parsed->command], parsed->given);
    if (ranks->count() > 1 && !command->isParallel())
        throw InputError(
            "'", words.front(),
            "' runs in one process. Only eval, heads, gates, train and prune --distil share their work among ranks.");
    auto& arguments = command->arguments;
    const auto fields = fieldsOf(*command);
    fields.set(parsed->given);
    arguments.ranks = std::move(ranks);
    arguments.given = parsed->given;
    for (const auto& [option, values] : arguments.given) {
        const auto* field = fields.find(option);
        if (field && field->kind == Field::Kind::Input)
            arguments.inputFiles.insert(arguments.inputFiles.end(), values.begin(), values.end());
        else if (field && field->kind == Field::Kind::Output && !values.front().empty())
            arguments.outputFiles[option] = values.front();
    }
    arguments.checkAgreement();
    arguments.checkOutputs({});
    return command;
}

} // namespace headscope::cli
