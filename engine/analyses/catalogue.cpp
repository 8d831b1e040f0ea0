#include "engine/analyses/catalogue.h"

#include "engine/analyses/allbutone/allbutone.h"
#include "engine/analyses/attention/attention.h"
#include "engine/analyses/attribution/attribution.h"
#include "engine/analyses/behaviours/behaviours.h"
#include "engine/analyses/circuit/circuit.h"
#include "engine/analyses/contrasts/contrasts.h"
#include "engine/analyses/dynamics/dynamics.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/gates/gates.h"
#include "engine/analyses/generate/generate.h"
#include "engine/analyses/headpage/headpage.h"
#include "engine/analyses/lens/lens.h"
#include "engine/analyses/patchmap/patchmap.h"
#include "engine/analyses/paths/paths.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/random/random.h"
#include "engine/analyses/roles/roles.h"
#include "engine/analyses/scores/scores.h"
#include "engine/analyses/sentences/sentences.h"
#include "engine/analyses/speed/speed.h"
#include "engine/analyses/sweep/sweep.h"

namespace headscope {

const Catalogue& catalogue() {
    static const Catalogue all{
        std::make_shared<ImpactAnalysis>(),      std::make_shared<RandomAnalysis>(),
        std::make_shared<ScoreAnalysis>(),       std::make_shared<SweepAnalysis>(),
        std::make_shared<AllButOneAnalysis>(),   std::make_shared<RoleAnalysis>(),
        std::make_shared<SentenceAnalysis>(),    std::make_shared<ContrastAnalysis>(),
        std::make_shared<AttentionAnalysis>(),   std::make_shared<GenerateAnalysis>(),
        std::make_shared<PruneAnalysis>(),       std::make_shared<GateAnalysis>(),
        std::make_shared<DynamicsAnalysis>(),    std::make_shared<SpeedAnalysis>(),
        std::make_shared<AttributionAnalysis>(), std::make_shared<LensAnalysis>(),
        std::make_shared<PatchMapAnalysis>(),    std::make_shared<PathAnalysis>(),
        std::make_shared<CircuitAnalysis>(),     std::make_shared<BehaviourAnalysis>(),
        std::make_shared<HeadPageAnalysis>(),
    };
    return all;
}

} // namespace headscope
