#include "engine/analyses/sentences/sentencerows.h"

namespace headscope {

bool picksAnswer(const WorkspaceInfo& info) {
    return info.task->classifies || (info.task->hasChoices && !info.hasContrasts());
}

Damage damageFor(const WorkspaceInfo& info) {
    if (info.hasContrasts())
        return Damage::LogitDifferenceDrop;
    if (info.task->makesNumbers())
        return info.task->ranks                        ? Damage::NdcgDrop
               : info.task->embeds && !info.hasAnswers ? Damage::CosineDistance
                                                       : Damage::Shift;
    if (!picksAnswer(info) && (info.task->predictsOwnText() || (info.task->tags && info.hasAnswers)))
        return Damage::LossRise;
    if (info.task->decodes)
        return info.hasAnswers ? Damage::ChrfDrop : Damage::ChrfFromDense;
    return info.hasAnswers ? Damage::ProbabilityDrop : Damage::Kl;
}

const DamageFacts& factsOf(Damage damage) {
    static constexpr std::array<DamageFacts, 9> facts{
        {{"chrf_drop", "drop in sentence chrF", "chrf", "chrF", 1},
         {"chrf_from_dense", "100 minus chrF against the original model's output", "", "", 1},
         {"label_probability_drop", "drop in the right label's probability", "label_probability", "P(label)", 3},
         {"kl", "KL to the original model", "", "", 4},
         {"loss_rise", "rise in loss per token", "loss", "Loss", 3},
         {"logit_difference_drop", "drop in logit difference", "logit_difference", "Logit diff.", 3},
         {"shift", "shift of the score, either way", "score", "Score", 4},
         {"ndcg_drop", "drop in nDCG@10", "ndcg", "nDCG", 4},
         {"cosine_distance", "1 minus the cosine to the original model's embedding", "", "", 4}}};
    return facts.at(static_cast<std::size_t>(damage));
}

std::string_view flipName(Flip flip) {
    constexpr std::array<std::string_view, 5> names{"", "right to wrong", "wrong to right", "wrong to wrong",
                                                    "changed"};
    return names.at(static_cast<std::size_t>(flip));
}

} // namespace headscope
