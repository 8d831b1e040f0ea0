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

/// The two axes' scores, with names that say which metric each is.
struct Axes {
    std::array<std::string, 2> names;
    std::array<HeadScores, 2> scores;
    HeadLayout layout;
    /// Set if a file has scores that are normalised within layers. The other axis then is too, if it can be.
    bool isScaled = false;
};

HeadScores compute(Engine& engine, const WorkspaceHandle& workspace, const HeadMask& mask, const Source& source,
                   Arguments arguments, const Settings& settings, bool isScaled) {
    if (source.score) {
        const ScoreRequest request{*source.score, mask, 0, settings.targetPositions};
        const auto map = engine.run<ScoreMap>(&Session::scoreHeads, workspace, request);
        return isScaled ? map.scaled : map.raw;
    }
    arguments.metrics = {metricNamed(source.detail, "ablation")};
    const Sweep sweep(arguments, infoOf(workspace), mask);
    const auto trials = engine.runSweep(arguments, workspace, sweep.request, Experiment::HeadOff, sweep.heads);
    return summariseSweep(sweep.estimates(trials, 0)).changes;
}

void computeMissing(Axes& axes, std::array<Source, 2> sources, const Arguments& arguments, const Settings& settings) {
    if (arguments.open.model.empty() || arguments.open.data.path.empty())
        throw InputError("Computing a score needs --model and --data.");
    Engine engine(arguments);
    const auto first = engine.open(arguments, sources[0].isAblation || sources[1].isAblation);
    const auto second = engine.openSecond(arguments, first);
    const std::array sets{first, second ? second : first};
    axes.layout = infoOf(first).layout;
    const auto mask = engine.mask(arguments, first);
    chosenHeads(arguments, axes.layout, mask);
    for (const int axis : {0, 1}) {
        if (!sources[axis].isAblation)
            continue;
        // One default serves both, so that like is compared with like.
        if (sources[axis].detail.empty())
            sources[axis].detail =
                metricName(infoOf(sources[0].isAblation ? first : sets[axis]).usualMetrics().front());
        const auto metric = metricNamed(sources[axis].detail, "ablation");
        engine.requireMetric(sets[axis], metric);
        axes.names[axis] = concat("ablation:", metricName(metric));
    }
    for (const int axis : {0, 1})
        if (sources[axis].file.empty())
            axes.scores[axis] = compute(engine, sets[axis], mask, sources[axis], arguments, settings, axes.isScaled);
}

Axes gather(const Arguments& arguments, const Settings& settings) {
    const std::array sources{Source(settings.axes[0]), Source(settings.axes[1])};
    Axes axes{settings.axes};
    std::array<ScoreColumn, 2> columns;
    for (const int axis : {0, 1})
        if (!sources[axis].file.empty())
            columns[axis] = readHeadScores(sources[axis].file, sources[axis].detail);
    axes.isScaled = std::ranges::any_of(columns, &ScoreColumn::isScaled);
    std::vector<std::filesystem::path> files;
    for (const int axis : {0, 1}) {
        if (sources[axis].file.empty())
            continue;
        const auto& [scores, kind, isScaled] = columns[axis];
        axes.scores[axis] = axes.isScaled && kind && !isScaled ? scaledScores(scores, *kind) : scores;
        files.push_back(sources[axis].file);
        for (const auto& [head, value] : axes.scores[axis].values())
            axes.layout.addLayer(head.layer, std::max(axes.layout.headCount(head.layer), head.index + 1));
    }
    if (!arguments.csv.empty())
        requireOutputPath(arguments.csv, files);
    if (files.size() < sources.size()) {
        computeMissing(axes, sources, arguments, settings);
        return axes;
    }
    for (const auto& [option, values] : arguments.given)
        if (!std::set<std::string>{"--x", "--y", "--heads", "--csv", "--json", "--threads"}.contains(option))
            throw InputError("Both scores come from files, so ", option, " would have no effect. Leave it out.");
    return axes;
}

/// The heads that both have and --heads names.
std::array<HeadScores, 2> common(const Axes& axes, const Arguments& arguments) {
    const auto& [x, y] = axes.scores;
    std::array<HeadScores, 2> shared;
    for (const auto head :
         axes.layout.heads().empty() ? std::vector<HeadId>() : chosenHeads(arguments, axes.layout, {})) {
        if (x.at(head) && y.at(head)) {
            shared[0].set(head, x.values().at(head));
            shared[1].set(head, y.values().at(head));
        }
    }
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
    const auto axes = gather(arguments, settings);
    const auto& names = axes.names;
    const auto [x, y] = common(axes, arguments);
    const auto overall = correlate(x, y);
    const auto within = correlateWithinLayers(x, y);
    Report report{{{"x", names[0]}, {"y", names[1]}},
                  fmt::format("{} against {}\n{:<14} {:>9} {:>9} {:>6}\n", names[0], names[1], "", "Pearson",
                              "Spearman", "heads") +
                      toText("all heads", overall) + toText("within layers", within)};
    report.json.update(toJson(overall));
    report.json["within_layers"] = toJson(within);
    report.json["scale"] = axes.isScaled ? "per_layer" : "raw";
    if (axes.isScaled)
        report.text += "Importance and relevance are normalised within layers, as in the file; heads --raw saves them "
                       "without that.\n";
    CsvTable table{headColumns({names[0], names[1] + (names[0] == names[1] ? " (y)" : "")})};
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
    options.study();
    options.csv("Also write the points as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command compareCommand() {
    return {"compare", "Correlate two scores, or one score on two test sets",
            "--x importance --y ablation:kl --model my-classifier --data dev.tsv", declare};
}

} // namespace headscope::cli
