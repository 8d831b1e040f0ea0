#include "engine/train/distillationstate.h"

#include "engine/core/hashing.h"
#include "engine/io/formatversion.h"
#include "engine/io/statefolder.h"
#include "engine/task/workspace.h"
#include "engine/train/tensorfile.h"
#include "engine/train/trainer.h"

#include <nlohmann/json.hpp>

namespace headscope {

// For the JSON library, which finds them by these names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LayerId, kind, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeadId, layer, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cut, heads, keptUnits, removedLayers)

namespace {

constexpr int distillationVersion = 1;
constexpr auto distillationName = "distillation.json";
constexpr auto distillationPrefix = "distil-";

} // namespace

fs::path distillationFileOf(const Workspace& data, const std::vector<int>& positions, const PruneRequest& request) {
    const nlohmann::json options{request.method,
                                 request.kinds,
                                 request.locked,
                                 request.off,
                                 request.share,
                                 request.step,
                                 request.maxDrop.value_or(-1),
                                 request.calibrationExamples,
                                 request.metrics,
                                 request.speedUp.value_or(0),
                                 request.parts,
                                 request.shapes,
                                 request.timed.batchSize,
                                 request.timed.length,
                                 request.countsOperations,
                                 request.distil.minutes.value_or(0),
                                 request.distil.steps,
                                 data.info().request.seed,
                                 data.model()->precision,
                                 data.model()->device().is_cpu()};
    const auto key = hashOfText(options.dump(), fingerprintOf(*data.model()) ^ fingerprintOf(data, positions));
    return stateFolder() / concat(distillationPrefix, std::hex, key, ".state");
}

void makeRoomFor(const fs::path& file) {
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    requireWritable(file);
    removeOldStateFiles(distillationPrefix);
}

NamedTensors tensorsOf(const DistillationState& state) {
    const nlohmann::ordered_json json{{"format", "headscope-distillation"},
                                      {"version", distillationVersion},
                                      {"steps", state.record.steps},
                                      {"best_step", state.record.bestStep},
                                      {"divergence_before", state.record.divergenceBefore},
                                      {"divergence", state.record.divergence},
                                      {"cut", state.cut},
                                      {"timings", state.timings}};
    return {{distillationName, tensorOfText(json.dump())}};
}

std::optional<DistillationState> readDistillationState(const fs::path& file) {
    if (std::error_code unreadable; !fs::exists(file, unreadable))
        return std::nullopt;
    readTrainingState(file);
    const auto stored = Config::parse(readTextTensor(file, distillationName), file.string());
    requireKnownVersion(stored, distillationVersion);
    DistillationState state{{static_cast<int>(stored["steps"].integer()),
                             static_cast<int>(stored["best_step"].integer()), stored["divergence_before"].number(),
                             stored["divergence"].number()},
                            stored["cut"].text()};
    for (const auto& timing : stored["timings"].items())
        state.timings.push_back(timing.number());
    return state;
}

std::string serialised(const Cut& cut) {
    return nlohmann::json(cut).dump();
}

Cut parseCut(const std::string& text) {
    return nlohmann::json::parse(text).get<Cut>();
}

} // namespace headscope
