#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "app/cli/training.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    ScratchRequest request;
    TrainingPreset preset = TrainingPreset::Small;
};

HeadCounts countsSpelt(const Options::Texts& lists) {
    HeadCounts counts;
    for (const auto& item : split(join(lists, " "), ' ')) {
        const auto parts = split(item, '=');
        if (parts.size() != 2)
            throw InputError("--head-counts takes a kind and a count for each layer, as in enc=4,2,1, and not '",
                             excerpt(item), "'.");
        for (const auto& count : split(parts[1], ','))
            counts[kindNamed(parts[0], "--head-counts")].push_back(parseInteger(count).value_or(-1));
    }
    return counts;
}

Report describe(const ScratchUpdate& result, double seconds) {
    const auto& last = result.history.points.back();
    const auto& evaluation = *result.evaluation;
    Json json{{"model", result.checkpoint.string()},
              {"parameters", result.parameters},
              {"steps", last.step},
              {"epochs", last.epoch},
              {"examples", evaluation.total}};
    addEstimates(json, evaluation.estimates, false);
    json["history"] = toJson(result.history, false);
    json["seconds"] = seconds;
    return {json, fmt::format("Trained {} parameters for {} steps ({:.3g} epochs); {}.\nThe model is {}.\n{}\n\n{}",
                              result.parameters, last.step, last.epoch, durationText(seconds),
                              result.checkpoint.string(), result.split, toTable(evaluation.estimates, false))};
}

Report run(const Arguments& arguments, const Settings& settings) {
    auto request = settings.request;
    request.open = arguments.open;
    request.evaluation = secondSetRequest(arguments);
    request.training = completed(request.training, arguments);
    checkOutputFile(arguments.csv, arguments, {});
    Engine engine(arguments);
    std::optional<ScratchUpdate> latest;
    HistoryLog log;
    const auto follow = [&](ScratchUpdate update) {
        for (const auto& note : latest ? Options::Texts() : update.notes)
            engine.note(note);
        if (!latest)
            engine.note(update.split);
        for (const auto& line : log.newLines(update.history, false))
            engine.note(line);
        latest = std::move(update);
    };
    engine.follow<ScratchUpdate>(follow, &Session::trainFromScratch, withPreset(request, settings.preset));
    CsvTable table{withPointColumns({})};
    for (const auto& point : latest->history.points)
        table.push_back(withPoint({}, point));
    saveCsv(arguments, table);
    return describe(*latest, engine.seconds());
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    auto& request = settings->request;
    auto& shape = request.shape;
    options.choice(
        "--preset", {"small", "base"},
        [settings](std::size_t index) { settings->preset = index == 0 ? TrainingPreset::Small : TrainingPreset::Base; },
        "small (default) trains on two cores; base is Vaswani et al.'s. Defaults below are small's, then base's");
    options.number("--width", shape.width, "Of the residual stream (256, 512)", {2, 65'536});
    options.number("--feed-forward", shape.feedForwardSize, "Its inner size (512, 2048)", {1, 1 << 20});
    options.number("--layers", shape.layers, "In each stack (3, 6)", {1, 256});
    options.number("--heads", shape.heads, "In a full layer, which sets a head's size (8)", {1, 256});
    options.values(
        "--head-counts", [&shape](const Options::Texts& lists) { shape.headCounts = countsSpelt(lists); },
        "Fewer heads, by kind and layer, as in enc=4,2,1 cross=8,8,6", "COUNTS");
    options.number("--vocabulary-size", shape.vocabularySize, "Shared by both languages (4000, 32000)", {8, 1'000'000});
    options.number("--warm-up", request.warmUpSteps, "Steps in which the learning rate rises (400, 4000)", {1});
    options.number("--max-length", options.arguments().open.maxLength, "Cut sentences to N tokens (default 512)", {1});
    declareTrainingOptions(options, request.training, {"10 epochs, 100000", "2048, 25000", "0.0015, 0.0007", "0.1"});
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command trainCommand() {
    return {"train", "Train a Marian translator from scratch",
            "--data train.en --ref train.de --eval-data val.en --eval-ref val.de --out my-run", declare,
            /*isParallel=*/true};
}

} // namespace headscope::cli
