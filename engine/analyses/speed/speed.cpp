#include "engine/analyses/speed/speed.h"

#include "engine/analyses/speed/speedjob.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"
#include "engine/task/timing/timings.h"

#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headscope {
namespace {

constexpr int largestBatch = 65'536;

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

OrderedJson speedJson(const Footprint& footprint) {
    return {{"parameters", footprint.parameters}, {"bytes", footprint.fileBytes}, {"operations", footprint.operations}};
}

OrderedJson speedJson(const Timing& timing, int batchSize) {
    return {{"seconds", {{"median", timing.median}, {"fastest", timing.fastest}, {"slowest", timing.slowest}}},
            {"examples_per_second", batchSize / timing.median}};
}

} // namespace

static void transfer(const Archive& archive, Timing& timing) {
    archive("median", timing.median)("fastest", timing.fastest)("slowest", timing.slowest);
}

void transfer(const Archive& archive, Footprint& footprint) {
    archive("parameters", footprint.parameters)("file_bytes", footprint.fileBytes)("operations", footprint.operations);
}

void transfer(const Archive& archive, Speed& speed) {
    archive("batch_size", speed.batchSize)("length", speed.length)("pruned", speed.pruned)("original", speed.original);
    archive("speed_up", speed.speedUp)("footprint", speed.footprint);
}

const AnalysisKind SpeedAnalysis::description{.command = "bench",
                                              .title = "Speed",
                                              .summary = "Time a checkpoint by batch size, alone or with heads cut out",
                                              .example =
                                                  "--model google-bert/bert-base-uncased --remove 50% --batch 1,16",
                                              .key = "speeds",
                                              .needs = {.data = Needs::Use::None}};

void SpeedAnalysis::fields(Fields& fields) {
    fields.share("--remove", share, "Cut out this share of every layer's heads, as in 50%");
    const auto setSizes = [this](const Texts& sizes) {
        request.batchSizes.clear();
        for (const auto& size : sizes)
            request.batchSizes.push_back(countSpelt(size, "--batch", 1, largestBatch));
    };
    fields.list("--batch", "SIZES", "Batch sizes", setSizes,
                [this] { return Texts{fmt::to_string(fmt::join(request.batchSizes, ","))}; });
    fields.count("--length", request.length, "Tokens an example; a translator also generates as many");
    fields.count("--runs", request.runs, "Timed runs at each batch size", 1, 100'000);
}

void SpeedAnalysis::prepare() {
    if (share == 0)
        throw InputError("--remove takes a share above 0%. Without it, the model is timed as it is.");
    subject.mask.requireWholeHeads("Timing");
    // Refitted weights have the shapes of the original ones, and so their speed.
    subject.mask = share > 0 ? lastHeads(subject.info().layout, share) : HeadMask(subject.mask.offHeads());
}

Steps SpeedAnalysis::run(Context& context) {
    if (subject.second)
        return runAgainstSecond(context);
    request.masks = {subject.mask};
    return context.follow(createSpeedJob, subject.set, request,
                          [this](const Speed& speed) { speeds.push_back(speed); });
}

/// One run of each checkpoint at a time, each after its own warm-up.
Steps SpeedAnalysis::runAgainstSecond(Context& context) {
    for (const int size : request.batchSizes) {
        const SpeedRequest once{{HeadMask()}, {size}, request.length, 1};
        PairedTimings timings;
        Speed own, other;
        for (int turn = 0; turn < 2 * request.runs; ++turn) {
            const bool isOwn = (turn + 1) / 2 % 2 == 0;
            auto timing = context.follow(createSpeedJob, isOwn ? subject.set : subject.second, once,
                                         [&](const Speed& speed) { (isOwn ? own : other) = speed; });
            co_yield std::move(timing);
            (isOwn ? timings.pruned : timings.original).push_back((isOwn ? own : other).pruned.median);
            if (turn > 0 && own.length != other.length)
                throw InputError("One of the two models reads only ", std::min(own.length, other.length),
                                 " tokens. Lower --length.");
        }
        timings.summariseInto(own);
        speeds.push_back(own);
    }
}

std::optional<Footprint> SpeedAnalysis::baseline() const {
    if (!subject.second && subject.mask.isEmpty())
        return std::nullopt;
    return footprintOf(subject.second ? subject.second : subject.set, {}, speeds.front().length);
}

std::string SpeedAnalysis::whatIsTimed() const {
    const auto& task = *subject.info().task;
    const int length = speeds.front().length;
    return task.decodes ? fmt::format("encoding {0} random tokens and generating {0} greedily", length)
                        : fmt::format("one forward pass over {} random tokens, and {}", length,
                                      task.classifies ? "the label"
                                      : task.scores   ? "the score"
                                      : task.embeds   ? "the embedding"
                                      : task.tags     ? "the tags"
                                                      : "the logits at the last position");
}

CsvTable SpeedAnalysis::table() const {
    CsvTable table{{"batch", "length", "median_seconds", "fastest_seconds", "slowest_seconds", "examples_per_second"}};
    const bool compares = baseline().has_value();
    if (compares)
        table.front() = table.front() + CsvRow{"baseline_median_seconds", "baseline_fastest_seconds",
                                               "baseline_slowest_seconds", "baseline_examples_per_second", "speed_up"};
    for (const auto& speed : speeds) {
        const auto cellsOf = [&speed](const Timing& timing) {
            return CsvRow{timing.median, timing.fastest, timing.slowest, speed.batchSize / timing.median};
        };
        table.push_back(CsvRow{speed.batchSize, speed.length} + cellsOf(speed.pruned) +
                        (compares ? cellsOf(speed.original) + CsvRow{speed.speedUp} : CsvRow()));
    }
    return table;
}

std::vector<View> SpeedAnalysis::views() const {
    const bool compares = baseline().has_value();
    CsvTable table{CsvRow{"batch", "median ms", "range", "examples/s"} +
                   (compares ? CsvRow{"baseline ms", "range", "examples/s", "speed-up"} : CsvRow())};
    for (const auto& speed : speeds) {
        const auto cellsOf = [&speed](const Timing& timing) {
            return CsvRow{fmt::format("{:.2f}", timing.median * 1e3),
                          fmt::format("{:.2f} to {:.2f}", timing.fastest * 1e3, timing.slowest * 1e3),
                          fmt::format("{:.2f}", speed.batchSize / timing.median)};
        };
        table.push_back(
            CsvRow{speed.batchSize} + cellsOf(speed.pruned) +
            (compares ? cellsOf(speed.original) + CsvRow{fmt::format("{:.3f}x", speed.speedUp)} : CsvRow()));
    }
    return {{"", table}};
}

std::string SpeedAnalysis::summary() const {
    const auto lineOf = [](const char* name, const Footprint& size) {
        return fmt::format("\n{}: {} parameters, {:.1f} MB, {:.4g} GFLOP an example", name, size.parameters,
                           static_cast<double>(size.fileBytes) / 1e6, size.operations / 1e9);
    };
    auto text = fmt::format("Timed: {}. Runs after a warm-up: {}.", whatIsTimed(), request.runs);
    if (!subject.mask.isEmpty())
        text += fmt::format(" {} of {} heads are cut out; the baseline has them all.", subject.mask.count(),
                            subject.info().layout.heads().size());
    if (subject.second)
        text += fmt::format(" The baseline is {}.", infoOf(subject.second).request.model);
    return text + lineOf("Model", speeds.front().footprint) + (baseline() ? lineOf("Baseline", *baseline()) : "");
}

std::vector<Caveat> SpeedAnalysis::caveats() const {
    const int length = speeds.front().length;
    return {{length < request.length
                 ? concat("This model reads at most ", length, " tokens, so examples have that many.")
                 : ""}};
}

OrderedJson SpeedAnalysis::json() const {
    OrderedJson json{{"timed", whatIsTimed()},
                     {"length", speeds.front().length},
                     {"runs", request.runs},
                     {"heads_removed", subject.mask.count()}};
    json.update(speedJson(speeds.front().footprint));
    const auto compared = baseline();
    if (compared)
        json["baseline"] = speedJson(*compared);
    for (const auto& speed : speeds) {
        auto& row = json["batches"].emplace_back(OrderedJson{{"batch", speed.batchSize}});
        row.update(speedJson(speed.pruned, speed.batchSize));
        if (compared)
            row.update({{"baseline", speedJson(speed.original, speed.batchSize)}, {"speed_up", speed.speedUp}});
    }
    return json;
}

void SpeedAnalysis::transfer(const Archive& archive) {
    speeds.resize(1);
    auto& speed = speeds.front();
    auto off = subject.mask.offHeads();
    archive("off", off)("asked_length", request.length);
    headscope::transfer(archive, speed);
    subject = {archive.context().sets.front(), HeadMask(off)};
    request.batchSizes = {speed.batchSize};
}

bool SpeedAnalysis::answers(const Analysis& asked) const {
    const auto& other = same(asked).request;
    return subject.mask.offHeads() == asked.subject.mask.offHeads() && request.length == other.length &&
           request.batchSizes == other.batchSizes;
}

} // namespace headscope
