#include "engine/model/forcedbatch.h"

#include "engine/core/errors.h"

namespace headscope {
namespace {

std::int64_t pooledPosition(const OutputDescription& output, const TokenIds& ids) {
    if (output.pooling == Pooling::First || output.pooling == Pooling::Mean)
        return 0;
    const bool wantsToken = output.pooling == Pooling::LastEndOfSentence;
    for (auto position = std::ssize(ids) - 1; position >= 0; --position)
        if ((ids[position] == output.poolingToken) == wantsToken)
            return position;
    if (wantsToken)
        throw InputError("This classifier reads the end-of-sentence token, which its tokenizer does not add. Use the ",
                         "tokenizer that was saved with the model.");
    return 0;
}

} // namespace

ForcedBatch::ForcedBatch(const Model& model, const std::vector<Item>& items) : model(model) {
    const auto& architecture = model.architecture;
    const bool classifies = architecture.task == Task::Classification;
    for (const auto& [source, target, positions, opening] : items) {
        const auto firstRow = std::ssize(lastStackTokens().ids);
        sources.add(*source);
        if (architecture.hasBothStacks())
            decoderInputs.addShifted(model.generation.start, classifies ? source->ids : target);
        if (classifies) {
            targets.push_back(target.empty() ? 0 : target.front());
            rows.push_back(firstRow + pooledPosition(architecture.output, source->ids));
        } else {
            targets.insert(targets.end(), target.begin(), target.end());
            for (std::int64_t index = 0; index < std::ssize(target); ++index)
                rows.push_back(firstRow + (positions.empty() ? index : positions[index]));
        }
        ends.push_back(std::ssize(targets));
    }
}

Tensor ForcedBatch::finalStates(const Tensor& encoded, const Pass& pass) const {
    return model.architecture.hasBothStacks() ? decodeWhole(decoderInputs, sources, encoded, pass) : encoded;
}

Tensor ForcedBatch::predictingStates(const Tensor& finalStates, const Pass& pass) const {
    if (poolsEarly(pass))
        return finalStates;
    if (model.architecture.output.pooling != Pooling::Mean)
        return finalStates.index_select(0, indexTensor(rows, model.device()));
    const auto sentenceOfRow = indexTensor(sources.sentenceOfEachRow(), model.device());
    const auto sums =
        finalStates.new_zeros({std::ssize(ends), finalStates.size(1)}).index_add(0, sentenceOfRow, finalStates);
    return sums / sentenceOfRow.bincount().unsqueeze(1);
}

} // namespace headscope
