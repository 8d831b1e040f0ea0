#include "app/gui/open/launchoptions.h"

#include "app/options/parser.h"
#include "engine/core/errors.h"

namespace headscope {

std::optional<LaunchOptions> parseLaunchOptions(const QStringList& arguments, const Preferences& preferences) {
    Inputs inputs{.open = {.device = preferences.device, .cacheBytes = preferences.cacheBytes}};
    Fields fields;
    inputs.declareModel(fields, false);
    inputs.declareOff(fields);
    inputs.declareReading(fields);
    inputs.declareStartToken(fields);
    inputs.declareData(fields, false);
    inputs.declareDevice(fields);
    inputs.declarePrecision(fields);
    Syntax syntax{.name = "headscope",
                  .summary = "See which attention heads of a Transformer matter, and remove the rest.",
                  .example = "--model my-classifier --data dev.tsv --off enc.0.3",
                  .operand = "A .headscope file, in place of --model and --data"};
    syntax.add(fields);

    Texts words(arguments.size());
    std::ranges::transform(arguments, words.begin(), &QString::toStdString);
    const auto parsed = parseArguments(syntax, {}, words);
    if (!parsed)
        return std::nullopt;
    for (const auto& [option, values] : parsed->given)
        if (!parsed->operand.empty() && option != "--device" && option != "--cache")
            throw InputError("Unexpected argument '", parsed->operand, "': a study takes the place of ", option, ".");
    fields.set(parsed->given);
    if (inputs.off && inputs.open.model.empty())
        throw InputError("--off needs --model.");
    return LaunchOptions{inputs.open, QString::fromStdString(inputs.off.value_or("")),
                         QString::fromStdString(parsed->operand)};
}

} // namespace headscope
