#include "engine/model/families/statableshapes.h"

namespace headscope {
namespace {

/// The others derive a head's size from the count. Qwen2, Phi-3 and Llama do so only in CTranslate2, which then
/// converts them without complaint and computes something else; a Llama without biases is saved as a Mistral.
bool statesHeadSize(const Architecture& architecture) {
    static const std::set<std::string> families{"t5", "mistral", "qwen3", "gemma2", "gemma3_text", "gemma3"};
    const auto& biases = architecture.biases;
    return families.contains(architecture.family) ||
           (architecture.family == "llama" && !biases.attentionOutput && !biases.feedForward);
}

} // namespace

ShapeRules shapeRulesOf(const Architecture& architecture, Shapes shapes) {
    ShapeRules rules{.cutsHeads = !architecture.normsSpanHeads, .removesLayers = !architecture.dividesAttentionByDepth};
    if (shapes == Shapes::Any)
        return rules;
    rules.cutsWholeGroups = true;
    rules.allowsNoUnits = rules.allowsHeadlessStart = false;
    if (shapes == Shapes::Gguf) {
        // The block of llama.cpp's quantised types.
        rules.unitStep = 32;
        // Its architecture for uneven layers has no norms on heads, and no bias where there is no attention.
        rules.isEven = !architecture.decoder.selfAttention.queryNorm.empty();
        rules.allowsHeadless = !rules.isEven && !architecture.biases.attentionOutput;
        return rules;
    }
    rules.isEven = true;
    rules.allowsHeadless = false;
    rules.cutsHeads = statesHeadSize(architecture);
    rules.stacksShareUnits = architecture.family == "t5";
    rules.sharesHeads = !architecture.encoder.positionBias.empty();
    rules.headsDivideWidth = architecture.family.starts_with("gemma");
    return rules;
}

int groupSizeOf(const StackDescription& stack) {
    return stack.heads / stack.keyValueHeads.value_or(stack.heads);
}

} // namespace headscope
