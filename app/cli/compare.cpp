#include "app/cli/sweep.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    std::array<std::string, 2> axes;
    int targetPositions = ScoreRequest().targetPositions;
};

/// What --x or --y names.
struct Source {
    std::optional<ScoreKind> score;
    bool isAblation = false;
    std::filesystem::path file;
    /// A metric, or a file's column.
    std::string detail;

    explicit Source(const std::string& spelling) {
        const auto colon = std::filesystem::exists(spelling) ? std::string::npos : spelling.rfind(':');
        const auto name = spelling.substr(0, colon);
        detail = colon == std::string::npos ? "" : spelling.substr(colon + 1);
        if (const auto* kind = std::ranges::find(allScoreKinds, spelling, scoreName); kind != allScoreKinds.end())
            score = *kind;
        else if (name == "ablation")
            isAblation = true;
        else if (std::filesystem::exists(name))
            file = name;
        else
            throw InputError("'", spelling, "' is neither a score (importance, lrp, attnlrp, confidence, ablation, ",
                             "ablation:METRIC) nor a file that `heads --csv` wrote.");
        if (isAblation && !detail.empty())
            metricNamed(detail, spelling);
    }
};

HeadScores compute(Engine& engine, const WorkspaceHandle& workspace, const HeadMask& mask, const Source& source,
                   Arguments arguments, const Settings& settings) {
    if (source.score)
        return engine
            .run<ScoreMap>(&Session::scoreHeads, workspace,
                           ScoreRequest{*source.score, mask, 0, settings.targetPositions})
            .raw;
    if (!source.detail.empty())
        arguments.metrics = {metricNamed(source.detail, "ablation")};
    const Sweep sweep(arguments, infoOf(workspace), mask);
    return summariseSweep(sweep.estimates(engine.runTrials(arguments, workspace, sweep.request), 0)).changes;
}

std::array<HeadScores, 2> gather(const Arguments& arguments, const Settings& settings) {
    const std::array sources{Source(settings.axes[0]), Source(settings.axes[1])};
    std::array<HeadScores, 2> scores;
    std::vector<std::filesystem::path> files;
    for (std::size_t axis = 0; axis < sources.size(); ++axis) {
        if (!sources[axis].file.empty()) {
            scores[axis] = readHeadScores(sources[axis].file, sources[axis].detail);
            files.push_back(sources[axis].file);
        }
    }
    if (!arguments.csv.empty())
        requireOutputPath(arguments.csv, files);
    if (files.size() == sources.size())
        return scores;
    if (arguments.open.model.empty() || arguments.open.data.path.empty())
        throw InputError("Computing a score needs --model and --data.");
    Engine engine(arguments);
    const auto first = engine.open(arguments, sources[0].isAblation || sources[1].isAblation);
    const auto second = engine.openSecond(arguments, first);
    const auto mask = engine.mask(arguments, first);
    for (std::size_t axis = 0; axis < sources.size(); ++axis)
        if (sources[axis].file.empty())
            scores[axis] =
                compute(engine, axis == 1 && second ? second : first, mask, sources[axis], arguments, settings);
    return scores;
}

/// The heads that both have and --heads names.
std::array<HeadScores, 2> common(const std::array<HeadScores, 2>& scores, const Arguments& arguments) {
    HeadLayout layout;
    for (const auto& own : scores)
        for (const auto& [head, value] : own.values())
            layout.addLayer(head.layer, std::max(layout.headCount(head.layer), head.index + 1));
    std::array<HeadScores, 2> shared;
    for (const auto head : chosenHeads(arguments, layout, {}))
        for (std::size_t axis = 0; axis < scores.size() && scores[0].at(head) && scores[1].at(head); ++axis)
            shared[axis].set(head, scores[axis].values().at(head));
    if (shared[0].values().empty())
        throw InputError("No head has both scores.");
    return shared;
}

Json toJson(const Correlation& correlation) {
    return {{"heads", correlation.heads},
            {"pearson", valueOrNull(correlation.pearson)},
            {"spearman", valueOrNull(correlation.spearman)}};
}

std::string toText(std::string_view title, const Correlation& correlation) {
    return fmt::format("{:<14} {:>9} {:>9} {:>6}\n", title, shortNumber(correlation.pearson),
                       shortNumber(correlation.spearman), correlation.heads);
}

Report run(const Arguments& arguments, const Settings& settings) {
    const auto [x, y] = common(gather(arguments, settings), arguments);
    const auto overall = correlate(x, y);
    const auto within = correlateWithinLayers(x, y);
    Report report{{{"x", settings.axes[0]}, {"y", settings.axes[1]}},
                  fmt::format("{:<14} {:>9} {:>9} {:>6}\n", "", "Pearson", "Spearman", "heads") +
                      toText("raw scores", overall) + toText("within layers", within)};
    report.json.update(toJson(overall));
    report.json["within_layers"] = toJson(within);
    CsvTable table{headColumns({settings.axes[0], settings.axes[1]})};
    for (const auto& [head, value] : x.values()) {
        report.json["points"].push_back({{"head", head.name()}, {"x", value}, {"y", valueOrNull(y.at(head))}});
        table.push_back(headRow(head, {value, y.at(head)}));
    }
    saveCsv(arguments, table);
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.text("--x", settings->axes[0],
                 "importance, lrp, attnlrp, confidence, ablation[:METRIC], or FILE[:COLUMN] from heads --csv");
    options.text("--y", settings->axes[1], "The same; computed on --eval-data if that is given");
    options.require("--x");
    options.require("--y");
    options.inference(false);
    options.data(false);
    options.evalData();
    options.heads("Only these heads");
    options.number("--positions", settings->targetPositions, "As for heads", {0});
    options.resume();
    options.decoding();
    options.bleuTokenizer();
    options.csv("Also write the points as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command compareCommand() {
    return {"compare", "Correlate two scores, or one score on two test sets",
            "--x importance --y ablation:kl --model my-classifier --data dev.tsv", declare};
}

} // namespace headscope::cli
