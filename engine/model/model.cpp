#include "engine/model/model.h"

#include "engine/core/errors.h"
#include "engine/model/families/families.h"
#include "engine/model/footprint.h"
#include "engine/model/loading/densemodules.h"
#include "engine/model/loading/modelbuilder.h"
#include "engine/model/loading/weightreader.h"
#include "engine/model/runtime/devices.h"

namespace headscope {
namespace {

void addSilentHeads(const Attention& attention, HeadMask& mask) {
    if (attention.heads.empty())
        return;
    const auto isUsed = toIndices(attention.output.weight.usedInputs().view({std::ssize(attention.heads), -1}).any(1));
    for (std::size_t index = 0; index < isUsed.size(); ++index)
        mask.setOff(attention.heads[index], isUsed[index] == 0);
}

} // namespace

bool canPoolEarly(const Architecture& architecture) {
    const auto& encoder = architecture.encoder;
    return architecture.task->pools() && architecture.output.poolsBy(Pooling::First) && encoder.positionBias.empty() &&
           architecture.positions == Positions::Learned && architecture.local.layers.empty() &&
           !encoder.keyValueHeads && encoder.selfAttention.keyNorm.empty();
}

std::shared_ptr<Model> loadModel(const Checkpoint& checkpoint, const std::string& device,
                                 std::optional<Precision> precision, const Cancellation& cancellation,
                                 const ProgressCallback& progress) {
    auto model = std::make_shared<Model>();
    model->checkpoint = checkpoint;
    const auto& architecture = model->architecture = describeCheckpoint(checkpoint);
    StoredWeights weights(checkpoint, architecture);
    model->ownPrecision = weights.precision();
    model->precision = precision.value_or(defaultPrecision(model->ownPrecision, device));
    const bool overflows = model->precision == Precision::Fp16 && architecture.overflowsFp16;
    if (device != "cpu" && !overflows)
        model->streamType = floatTypeOf(model->precision);
    WeightReader reader(*model, std::move(weights), at::Device(device), cancellation, progress);
    try {
        if (architecture.task->embeds)
            addDenseModules(*model, at::Device(device));
        buildWeights(*model, reader, at::Device(device), WeightScope::Whole);
    } catch (const std::exception& error) {
        if (!isOutOfMemory(error))
            throw;
        throw InputError(checkpoint.folder.string(), " does not fit in the memory of ", device,
                         ", which was full after ", reader.parameterCount() / 1'000'000,
                         " million weights. Free some, ",
                         model->precision == Precision::Fp32 ? "open it in bf16, " : "", "or open a smaller model.");
    }
    reader.requireAllUsed();
    if (architecture.hasBothStacks())
        model->generation = readGenerationConfig(checkpoint, architecture.decoder.vocabularySize);
    model->parameterCount = reader.parameterCount();
    model->tensorNames = reader.usedNames();
    model->storedSizes = storedSizesOf(*model, reader.weights());
    return model;
}

std::vector<Linear*> linearsOf(Stack& stack) {
    std::vector<Linear*> linears;
    for (auto& [self, cross, feedForward] : stack.blocks) {
        linears.insert(linears.end(), {&self.input, &self.output, &feedForward.input, &feedForward.output});
        if (cross)
            linears.insert(linears.end(), {&cross->input, &cross->source, &cross->output});
        if (feedForward.gate)
            linears.push_back(&*feedForward.gate);
    }
    return linears;
}

std::shared_ptr<const Model> widened(const std::shared_ptr<const Model>& model) {
    if (model->streamType == at::kFloat && model->precision != Precision::Int8)
        return model;
    auto wide = std::make_shared<Model>(*model);
    wide->streamType = at::kFloat;
    if (wide->precision != Precision::Int8)
        return wide;
    wide->precision = Precision::Fp32;
    for (auto* stack : {&wide->encoder, &wide->decoder})
        for (auto* linear : linearsOf(*stack))
            *linear = linear->roundedTo(Precision::Fp32);
    wide->output = wide->output.roundedTo(Precision::Fp32);
    if (wide->hidden)
        wide->hidden = wide->hidden->roundedTo(Precision::Fp32);
    return wide;
}

HeadMask silentHeads(const Model& model) {
    HeadMask mask;
    for (const auto* stack : {&model.encoder, &model.decoder}) {
        for (const auto& block : stack->blocks) {
            addSilentHeads(block.selfAttention, mask);
            if (block.crossAttention)
                addSilentHeads(*block.crossAttention, mask);
        }
    }
    return mask;
}

} // namespace headscope
