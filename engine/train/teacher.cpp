#include "engine/train/teacher.h"

#include "engine/model/dropout.h"
#include "engine/model/predictions.h"

namespace headscope {
namespace {

/// A classifier is all but certain of its training rows, which leaves little to learn unless that is softened.
constexpr double labelTemperature = 2;
constexpr double streamWeight = 2;
/// One output for a whole text makes a noisy gradient, which the few doubtful texts of a batch decide.
constexpr double pooledStreamWeight = 30;

} // namespace

Answers answersOf(const ForcedBatch& batch, const Pass& pass) {
    Answers answers;
    const auto recording = [&answers](AttentionKind kind) {
        return StackOptions{.onStream = [&answers, kind](const Stream& stream) {
            answers.streams[{kind, stream.layer - 1}] = stream.states;
        }};
    };
    const auto encoded = encode(batch.sources, pass, recording(batch.model.architecture.inputKind()));
    answers.predicting =
        batch.predictingStates(batch.finalStates(encoded, pass, recording(AttentionKind::Decoder)), pass);
    return answers;
}

Answers Teacher::answer(const ForcedBatch& batch, const Pass& student) const {
    Dropout none({}, std::vector<std::uint64_t>(batch.sources.spans.size()));
    return answersOf(
        batch,
        {.variant = m_variant, .cancellation = student.cancellation, .dropout = student.dropout ? &none : nullptr});
}

Tensor Teacher::streamLoss(const Answers& student, const Answers& own) const {
    auto loss = student.predicting.new_zeros({});
    int layers = 0;
    for (const auto& [layer, wanted] : own.streams) {
        if (m_options.emptyLayers.contains({layer.kind, layer.index + 1}))
            continue;
        // Token by token, since a few of them have states that dwarf all the others.
        const auto errors =
            (student.streams.at(layer) - wanted).square().sum(1) / wanted.square().sum(1).clamp_min(1e-12);
        const bool hasRowForEachPrediction =
            (model().architecture.task->decodes && layer.kind == AttentionKind::Decoder) ||
            (model().architecture.task->pools() && wanted.size(0) == own.predicting.size(0));
        loss = loss + errors.sum() * (hasRowForEachPrediction ? 1 : m_options.predictionsPerToken);
        ++layers;
    }
    return loss * ((model().architecture.task->pools() ? pooledStreamWeight : streamWeight) / layers);
}

Teacher::Comparison Teacher::compare(const Tensor& outputs, const Tensor& states) const {
    const auto& task = *model().architecture.task;
    const auto wanted = uncheckedLogitsOf(model(), states);
    if (task.scores)
        return {(outputs - wanted).square().sum(), 2 * (outputs - wanted)};
    if (task.embeds) {
        const auto lengths = outputs.norm(2, 1, true).clamp_min(1e-12);
        const auto unit = outputs / lengths, wantedUnit = wanted / wanted.norm(2, 1, true).clamp_min(1e-12);
        const auto cosines = (unit * wantedUnit).sum(1, true);
        return {(2 - 2 * cosines).sum(), 2 * (unit * cosines - wantedUnit) / lengths};
    }
    const double temperature = task.hasOwnLabels() ? labelTemperature : 1;
    auto own = (outputs / temperature).log_softmax(1);
    const auto theirs = (wanted / temperature).log_softmax(1);
    const auto probabilities = theirs.exp();
    const auto divergence = (theirs - own).mul_(probabilities).sum() * (temperature * temperature);
    return {divergence, own.exp_().sub_(probabilities).mul_(temperature)};
}

} // namespace headscope
