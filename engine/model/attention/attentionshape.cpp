#include "engine/model/attention/attentionshape.h"

#include "engine/model/loading/compactformat.h"

namespace headscope {

void setHeads(Attention& attention, std::vector<HeadId> heads, const Architecture& architecture, at::Device device) {
    const auto& stack = architecture.stackOf(attention.id.kind);
    const auto keyValueHeads = keptKeyValueHeads(stack, heads);
    std::vector<std::int64_t> originals;
    std::vector<std::int64_t> keyValueOfHead;
    originals.reserve(heads.size());
    keyValueOfHead.reserve(heads.size());
    for (const auto head : heads) {
        originals.push_back(head.index);
        const int group = keptKeyValueHeads(stack, {head}).front();
        keyValueOfHead.push_back(std::ranges::find(keyValueHeads, group) - keyValueHeads.begin());
    }
    const bool hasBias = !stack.positionBias.empty() && attention.id.kind != AttentionKind::Cross;
    attention.biasRowOfHead = hasBias && std::ssize(heads) < stack.heads ? indexTensor(originals, device) : Tensor();
    attention.keyValueOfHead = keyValueHeads.size() < heads.size() ? indexTensor(keyValueOfHead, device) : Tensor();
    attention.hasEqualGroups = std::ranges::all_of(keyValueOfHead, [&](std::int64_t group) {
        return std::ranges::count(keyValueOfHead, group) * std::ssize(keyValueHeads) == std::ssize(heads);
    });
    attention.queryWidth = std::ssize(heads) * stack.headSize;
    attention.keyWidth = std::ssize(keyValueHeads) * stack.headSize;
    attention.heads = std::move(heads);
}

Matrix::Use useOfInput(const Architecture& architecture, LayerId layer) {
    const bool isSliced = canPoolEarly(architecture) && layer.index + 1 == architecture.stackOf(layer.kind).layers;
    return isSliced ? Matrix::Use::Slices : Matrix::Use::Products;
}

} // namespace headscope
