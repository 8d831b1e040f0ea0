#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/api/textfiles.h"

#include <fmt/core.h>

namespace headscope::cli {

Report runScore(const Arguments& arguments) {
    const auto& data = arguments.open.data;
    const auto scores =
        scoreTranslations(arguments.hypotheses, data.references, arguments.open.bleuTokenizer, data.encoding);
    for (const auto& note : scores.notes)
        printNote(note);
    return {{{"examples", scores.examples},
             {"metrics", {{"bleu", scores.bleu}, {"chrf", scores.chrf}}},
             {"signature", fmt::format("BLEU|{} chrF2|{}", scores.bleuSignature, scores.chrfSignature)}},
            fmt::format("BLEU  {:6.2f}  {}\nchrF  {:6.2f}  {}\n", scores.bleu, scores.bleuSignature, scores.chrf,
                        scores.chrfSignature)};
}

} // namespace headscope::cli
