#include "engine/train/trainingstate.h"

#include "engine/core/errors.h"
#include "engine/io/formatversion.h"
#include "engine/train/tensorfile.h"
#include "engine/weights/checksummedfile.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr int formatVersion = 2;
constexpr auto stateName = "state.json";

Json toJson(const TrainingPoint& point) {
    return {{"step", point.step},
            {"epoch", point.epoch},
            {"loss", point.loss},
            {"lambda", point.lambda},
            {"heads_kept", point.headsKept},
            {"held_out", point.heldOut ? Json(*point.heldOut) : Json()}};
}

TrainingPoint readPoint(const Config& stored) {
    TrainingPoint point{static_cast<int>(stored["step"].integer()), stored["epoch"].number(), stored["loss"].number(),
                        stored["lambda"].number()};
    const auto kept = stored["heads_kept"].integers();
    for (std::size_t kind = 0; kind < std::min(kept.size(), point.headsKept.size()); ++kind)
        point.headsKept.at(kind) = static_cast<int>(kept[kind]);
    if (stored["held_out"])
        point.heldOut = stored["held_out"].number();
    return point;
}

} // namespace

void writeTrainingState(const fs::path& path, const TrainingState& state, NamedTensors tensors) {
    Json json{{"format", "headscope-training-state"},
              {"version", formatVersion},
              {"step", state.history.step},
              {"micro_batch_tokens", state.microBatchTokens},
              {"pending_loss", state.loss},
              {"pending_targets", state.targets},
              {"metric", metricName(state.history.metric)},
              {"history", Json::array()}};
    for (const auto& point : state.history.points)
        json["history"].push_back(toJson(point));
    tensors[stateName] = tensorOfText(json.dump());
    writeTensorFile(path, tensors, Checksum::With);
}

TrainingState readTrainingState(const fs::path& path) {
    constexpr auto remedy = "Put back a copy of it, or delete it to train from the start.";
    const bool hasChecksum = verifyChecksum(path, indexSafetensors(path), remedy);
    const auto stored = Config::parse(readTextTensor(path, stateName), path.string());
    requireKnownVersion(stored, formatVersion);
    if (!hasChecksum && stored["version"].size() > 1)
        throw InputError(path.string(), " is damaged: it has lost its checksum. ", remedy);
    TrainingState state{{stored["step"].size()},
                        stored["micro_batch_tokens"].size(),
                        stored["pending_loss"].number(),
                        stored["pending_targets"].number()};
    const auto* metric = std::ranges::find(allMetrics, stored["metric"].text(), metricName);
    if (metric == allMetrics.end())
        stored["metric"].reject("is no metric");
    state.history.metric = *metric;
    for (const auto& point : stored["history"].items())
        state.history.points.push_back(readPoint(point));
    return state;
}

} // namespace headscope
