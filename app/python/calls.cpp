#include "app/python/calls.h"

#include "app/cli/commandline.h"
#include "engine/core/dataaddress.h"
#include "engine/core/wording.h"
#include "engine/report/report.h"

namespace headscope::python {
namespace {

using cli::Json;

Fields openingFieldsOf(cli::Arguments& arguments) {
    Fields fields;
    arguments.declare(fields, {.data = Needs::Use::Optional, .ablation = false, .decoding = true});
    arguments.declarePrecision(fields);
    return fields;
}

std::vector<Syntax> allSyntaxes() {
    cli::Arguments unset;
    auto syntaxes = cli::commandSyntaxes();
    syntaxes.insert(syntaxes.begin(), {"open"})->add(openingFieldsOf(unset));
    return syntaxes;
}

std::string_view nameOf(Field::Kind kind) {
    switch (kind) {
    case Field::Kind::Flag: return "flag";
    case Field::Kind::Input: return "input";
    case Field::Kind::Folder:
    case Field::Kind::Output: return "path";
    case Field::Kind::Count: return "count";
    case Field::Kind::Number: return "number";
    case Field::Kind::Choice: return "choice";
    case Field::Kind::Text:
    case Field::Kind::Heads: return "text";
    }
    throw std::logic_error("unknown kind of field");
}

/// A study outlives the working directory in which its files were named.
GivenOptions withWholePaths(const std::string& command, GivenOptions given) {
    const auto syntaxes = allSyntaxes();
    const auto syntax = std::ranges::find(syntaxes, command, &Syntax::name);
    for (const auto& field : syntax == syntaxes.end() ? std::vector<Field>() : syntax->fields) {
        if (!given.contains(field.name) || (field.kind != Field::Kind::Input && field.kind != Field::Kind::Folder))
            continue;
        std::error_code unreadable;
        for (auto& path : given.at(field.name))
            if (std::filesystem::exists(field.kind == Field::Kind::Input ? DataAddress(path).file.string() : path,
                                        unreadable))
                path = wholePath(path).string();
    }
    return given;
}

} // namespace

Json describeCommands() {
    Json commands;
    for (const auto& syntax : allSyntaxes()) {
        auto options = Json::array();
        for (const auto& field : syntax.fields)
            options.push_back({{"name", field.name},
                               {"help", field.help},
                               {"kind", nameOf(field.kind)},
                               {"placeholder", field.placeholder},
                               {"choices", field.choices},
                               {"is_list", field.isList},
                               {"is_required", field.isRequired}});
        commands[syntax.name] = {{"summary", syntax.summary}, {"options", options}};
    }
    return commands;
}

cli::HeldStudy openHeldStudy(const GivenOptions& given, cli::Console& console) {
    cli::Arguments arguments{.console = &console, .isGuest = true, .given = withWholePaths("open", given)};
    openingFieldsOf(arguments).set(arguments.given);
    cli::Engine engine(arguments);
    if (std::filesystem::path(arguments.open.model).extension() != ".headscope") {
        engine.openSubject(true);
        return {.whole = engine.study(), .decoding = arguments.decoding};
    }
    arguments.allowOnly({"--model", "--device", "--cache"}, "The study has the model and the data");
    arguments.study = arguments.open.model;
    const auto study = engine.openStudy(arguments.open.cacheBytes);
    console.warn(caveatOf(study));
    return {.whole = study, .decoding = study.decoding};
}

Answer runCommand(const std::string& name, const GivenOptions& given, cli::HeldStudy* held, cli::Console& console) {
    const auto command =
        cli::commandWith(name, withWholePaths(name, given), {.console = &console, .isGuest = true, .held = held});
    Answer answer{command->answer()};
    if (answer.report.wasInterrupted)
        throw Cancelled();
    if (!console.errors().empty())
        throw std::runtime_error(join(console.errors(), " "));
    if (held)
        answer.own.whole = std::exchange(held->latest, {});
    return answer;
}

void saveHeldStudy(const cli::HeldStudy& held, SaveRequest request, cli::Console& console) {
    const cli::Arguments arguments{
        .console = &console, .isGuest = true, .study = request.path, .outputFiles = {{"--study", request.path}}};
    for (const auto& set : held.whole.sets) {
        arguments.checkOutputs(infoOf(set).files);
        arguments.checkOutputs(infoOf(set).dataFiles);
    }
    request.study = held.whole;
    cli::Engine(arguments).saveStudy(request);
}

Json tableOf(const Answer& answer) {
    const auto& report = answer.report;
    Json rows;
    for (const auto& row :
         report.table.empty() && !report.answers.empty() ? report.answers.front()->table() : report.table)
        std::ranges::transform(row, std::back_inserter(rows.emplace_back(Json::array())), [](const CsvCell& cell) {
            return cell.isNumber() ? Json::parse(cell.plain()) : cell.plain().empty() ? Json() : Json(cell.plain());
        });
    return rows;
}

std::string htmlOf(const Answer& answer) {
    return answer.report.answers.empty() ? "" : fragmentOf(answer.report.answers);
}

HeadsByLayer headsNamed(const std::string& text, const std::map<std::string, int>& counts, const HeadsByLayer& kept) {
    HeadLayout layout;
    for (const auto& [name, count] : counts) {
        const auto parts = split(name, '.');
        const LayerId layer{kindSpelt(parts.at(0), name), parseInteger(parts.at(1)).value_or(0)};
        layout.addLayer(layer, count);
        for (int head = 0; head < count; ++head)
            if (!kept.at(name).contains(head))
                layout.remove({layer, head});
    }
    HeadsByLayer named;
    for (const auto head : HeadMask::wholeHeads(text, layout))
        named[head.layer.name()].insert(head.index);
    return named;
}

} // namespace headscope::python
