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
CommandEntry completionCommand();
CommandEntry manCommand();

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
    commands.insert(commands.end(),
                    {compareCommand(), tokenizeCommand(), scoreCommand(), trainCommand(), exportCommand(),
                     reportCommand(), selfTestCommand(), completionCommand(), manCommand()});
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
        if (!given.contains(name))
            throw InputError(name, " is required.");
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
    return chosen;
}

/// The held study stands for the options that name a model, a test set or a study.
void adoptHeldStudy(Arguments& arguments, const Fields& fields) {
    arguments.open = infoOf(arguments.held->whole.sets.front()).request;
    arguments.decoding = arguments.held->decoding;
    const auto* data = fields.find("--data");
    arguments.usesHeldSet = data != nullptr;
    if (!data)
        arguments.open.data = {};
    else if (data->isRequired && arguments.open.data.path.empty())
        throw InputError("--data is required.");
}

void requireOptions(const Fields& fields, const Arguments& arguments) {
    for (const auto& field : fields.all())
        if (const bool isHeld =
                arguments.held && (field.name == "--model" || field.name == "--data" || field.name == "--study");
            field.isRequired && !isHeld && !arguments.given.contains(field.name))
            throw InputError(field.name, " is required.");
}

} // namespace

Syntax programSyntax() {
    return {"headscope-cli", "See which attention heads of a Transformer matter, and remove the rest."};
}

std::vector<Syntax> commandSyntaxes() {
    std::vector<Syntax> syntaxes;
    for (const auto& [syntax, variants] : allCommands())
        for (auto& whole = syntaxes.emplace_back(syntax); const auto& variant : variants)
            whole.add(fieldsOf(*variant));
    return syntaxes;
}

std::shared_ptr<Command> commandWith(const std::string& name, const GivenOptions& given, const Arguments& start) {
    const auto commands = allCommands();
    const auto entry = std::ranges::find(commands, name, [](const auto& known) { return known.syntax.name; });
    if (entry == commands.end())
        throw InputError("'", name, "' is not a command.");
    auto command = chosenVariant(*entry, given);
    auto& arguments = command->arguments = start;
    arguments.given = given;
    const auto fields = fieldsOf(*command);
    if (arguments.held)
        adoptHeldStudy(arguments, fields);
    requireOptions(fields, arguments);
    if (arguments.ranks->count() > 1 && !command->isParallel())
        throw InputError(
            "'", name,
            "' runs in one process. Only eval, heads, gates, train and prune --distil share their work among ranks.");
    fields.set(given);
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

std::shared_ptr<Command> parseCommandLine(const Texts& words, const Arguments& start) {
    const auto syntaxes = commandSyntaxes();
    const auto parsed = parseArguments(programSyntax(), syntaxes, words);
    return parsed ? commandWith(syntaxes[parsed->command].name, parsed->given, start) : nullptr;
}

} // namespace headscope::cli
