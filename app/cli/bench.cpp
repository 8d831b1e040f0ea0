#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/analyses/speed/timings.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <cmath>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

constexpr int largestBatch = 65'536;

struct Settings {
    SpeedRequest request;
    /// Of each layer's heads.
    std::optional<double> share;
    std::optional<std::string> against;
};

struct Results {
    std::vector<Speed> speeds;
    /// Of what the model is compared with, if with anything.
    std::optional<Footprint> baseline;
};

std::vector<int> batchSizesSpelt(const std::string& list) {
    std::vector<int> sizes;
    for (const auto& text : split(list, ','))
        sizes.push_back(parseInteger(trimmed(text)).value_or(0));
    if (sizes.empty() || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > largestBatch)
        throw InputError("--batch takes sizes from 1 to ", largestBatch, ", as in 1,4,16,64, not '", excerpt(list),
                         "'.");
    return sizes;
}

/// The last heads of each layer, so that groups that share keys and values go whole. Rounded up.
HeadMask lastHeads(const HeadLayout& layout, double share) {
    HeadMask mask;
    for (const auto layer : layout.layers()) {
        const auto heads = layout.heads(layer);
        const auto count = static_cast<std::size_t>(std::ceil(share * static_cast<double>(heads.size()) - 1e-9));
        for (auto index = heads.size() - count; index < heads.size(); ++index)
            mask.setOff(heads[index]);
    }
    return mask;
}

void checkOptions(const Arguments& arguments) {
    if (arguments.given.count("--off") + arguments.given.count("--remove") + arguments.given.count("--against") > 1)
        throw InputError("Give only one of --off, --remove and --against.");
    for (const char* option : {"--ablation", "--prefix", "--start-token", "--max-length"})
        if (arguments.given.contains(option))
            printNote(concat(option, " plays no part in a timing."));
}

std::vector<Speed> measure(Engine& engine, const WorkspaceHandle& workspace, const SpeedRequest& request) {
    std::vector<Speed> speeds;
    engine.follow<Speed>([&speeds](const Speed& speed) { speeds.push_back(speed); }, &Session::measureSpeed, workspace,
                         request);
    return speeds;
}

WorkspaceHandle openBaseline(Engine& engine, Arguments arguments, const std::string& model, Task task) {
    arguments.open.model = model;
    arguments.open.modelOptions.revision.clear();
    arguments.open.modelOptions.base.clear();
    auto workspace = engine.open(arguments);
    if (infoOf(workspace).task != task)
        throw InputError(model, " is for ", infoOf(workspace).task->name, " and --model for ", task->name,
                         ", so they do different work. Compare models for one task.");
    return workspace;
}

/// One run of each checkpoint at a time, each after its own warm-up.
Results measureInTurn(Engine& engine, const WorkspaceHandle& model, const WorkspaceHandle& baseline,
                      const SpeedRequest& request) {
    Results results;
    for (const int size : request.batchSizes) {
        const SpeedRequest once{{HeadMask()}, {size}, request.length, 1};
        PairedTimings timings;
        Speed own;
        Speed other;
        for (int run = 0; run < request.runs; ++run) {
            for (const bool isOwn : {run % 2 == 0, run % 2 != 0})
                (isOwn ? own : other) = measure(engine, isOwn ? model : baseline, once).front();
            if (own.length != other.length)
                throw InputError("One of the two models reads only ", std::min(own.length, other.length),
                                 " tokens. Lower --length.");
            timings.pruned.push_back(own.pruned.median);
            timings.original.push_back(other.pruned.median);
        }
        timings.summariseInto(own);
        results.speeds.push_back(own);
        results.baseline = other.footprint;
    }
    return results;
}

std::string whatIsTimed(Task task, int length) {
    if (task->decodes)
        return fmt::format("encoding {0} random tokens and generating {0} greedily", length);
    return fmt::format("one forward pass over {} random tokens, and {}", length,
                       task->classifies ? "the label" : "the logits at the last position");
}

Json toJson(const Footprint& footprint) {
    return {{"parameters", footprint.parameters}, {"bytes", footprint.fileBytes}, {"operations", footprint.operations}};
}

Json toJson(const Timing& timing, int batchSize) {
    return {{"seconds", {{"median", timing.median}, {"fastest", timing.fastest}, {"slowest", timing.slowest}}},
            {"examples_per_second", batchSize / timing.median}};
}

Json toJson(const Results& results) {
    auto json = toJson(results.speeds.front().footprint);
    if (results.baseline)
        json["baseline"] = toJson(*results.baseline);
    for (const auto& speed : results.speeds) {
        auto& row = json["batches"].emplace_back(Json{{"batch", speed.batchSize}});
        row.update(toJson(speed.pruned, speed.batchSize));
        if (results.baseline)
            row.update({{"baseline", toJson(speed.original, speed.batchSize)}, {"speed_up", speed.speedUp}});
    }
    return json;
}

CsvTable toCsvTable(const Results& results) {
    CsvTable table{{"batch", "length"}};
    const auto addColumns = [&](const std::string& prefix, Timing Speed::*side) {
        for (const char* name : {"median_seconds", "fastest_seconds", "slowest_seconds", "examples_per_second"})
            table.front().emplace_back(prefix + name);
        auto row = table.begin();
        for (const auto& speed : results.speeds) {
            const auto& timing = speed.*side;
            ++row;
            row->insert(row->end(), {timing.median, timing.fastest, timing.slowest, speed.batchSize / timing.median});
        }
    };
    for (const auto& speed : results.speeds)
        table.push_back({speed.batchSize, speed.length});
    addColumns("", &Speed::pruned);
    if (!results.baseline)
        return table;
    addColumns("baseline_", &Speed::original);
    table.front().emplace_back("speed_up");
    for (std::size_t index = 0; index < results.speeds.size(); ++index)
        table[index + 1].emplace_back(results.speeds[index].speedUp);
    return table;
}

std::string toLine(const char* name, const Footprint& footprint) {
    return fmt::format("{:<9} {} parameters, {:.1f} MB, {:.4g} GFLOP an example\n", name, footprint.parameters,
                       static_cast<double>(footprint.fileBytes) / 1e6, footprint.operations / 1e9);
}

std::string toCells(const Timing& timing, int batchSize) {
    return fmt::format("{:>13.2f}{:>22}{:>12.2f}", timing.median * 1e3,
                       fmt::format("{:.2f} to {:.2f}", timing.fastest * 1e3, timing.slowest * 1e3),
                       batchSize / timing.median);
}

std::string toTable(const Results& results) {
    auto text = toLine("Model:", results.speeds.front().footprint);
    auto header = fmt::format("{:>5}{:>13}{:>22}{:>12}", "batch", "median ms", "range", "examples/s");
    if (results.baseline) {
        text += toLine("Baseline:", *results.baseline);
        header += fmt::format("{:>13}{:>22}{:>12}{:>10}", "baseline ms", "range", "examples/s", "speed-up");
    }
    text += '\n' + header + '\n';
    for (const auto& speed : results.speeds) {
        text += fmt::format("{:>5}{}", speed.batchSize, toCells(speed.pruned, speed.batchSize));
        if (results.baseline)
            text += fmt::format("{}{:>9.3f}x", toCells(speed.original, speed.batchSize), speed.speedUp);
        text += '\n';
    }
    return text;
}

Report run(const Arguments& arguments, const Settings& settings) {
    checkOptions(arguments);
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    const auto mask = settings.share ? lastHeads(info.layout, *settings.share)
                                     : HeadMask::parse(arguments.off.value_or(""), info.layout);
    auto request = settings.request;
    request.masks = {mask};
    const auto results =
        settings.against
            ? measureInTurn(engine, workspace, openBaseline(engine, arguments, *settings.against, info.task), request)
            : Results{measure(engine, workspace, request),
                      mask.isEmpty() ? std::nullopt : std::optional(footprintOf(workspace, {}, request.length))};
    const int length = results.speeds.front().length;
    if (length < request.length)
        printNote(fmt::format("This model reads at most {} tokens, so examples have that many.", length));
    saveCsv(arguments, toCsvTable(results));

    const auto timed = whatIsTimed(info.task, length);
    Report report{{{"timed", timed},
                   {"device", info.device},
                   {"precision", precisionName(info.precision)},
                   {"length", length},
                   {"runs", request.runs},
                   {"heads_removed", mask.count()}},
                  fmt::format("Timed on {}: {}. Runs after a warm-up: {}.\n", info.device, timed, request.runs)};
    if (!mask.isEmpty())
        report.text += fmt::format("{} of {} heads are cut out; the baseline has them all.\n", mask.count(),
                                   info.layout.heads().size());
    if (settings.against)
        report.text += fmt::format("The baseline is {}.\n", *settings.against);
    report.json.update(toJson(results));
    report.text += toTable(results);
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.value(
        "--remove",
        [settings](const std::string& text) {
            settings->share = shareSpelt(text, "--remove");
            if (settings->share == 0)
                throw InputError("--remove takes a share above 0%. Without it, the model is timed as it is.");
        },
        "Cut out this share of every layer's heads, as in 50%", "SHARE");
    options.text("--against", settings->against, "Another checkpoint to compare with, such as an export's source");
    options.value(
        "--batch", [settings](const std::string& list) { settings->request.batchSizes = batchSizesSpelt(list); },
        "Batch sizes (default 1,4,16,64)", "SIZES");
    options.number("--length", settings->request.length,
                   "Tokens an example; a translator also generates as many (default 128)", {1});
    options.number("--runs", settings->request.runs, "Timed runs at each batch size (default 6)", {1, 100'000});
    options.csv("Also write the timings as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command benchCommand() {
    return {"bench", "Time a checkpoint by batch size, alone or with heads cut out",
            "--model google-bert/bert-base-uncased --remove 50% --batch 1,16", declare};
}

} // namespace headscope::cli
