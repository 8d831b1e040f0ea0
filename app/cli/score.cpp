#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/api/textfiles.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Report run(const Arguments& arguments, const std::filesystem::path& hypotheses) {
    const auto& data = arguments.open.data;
    const auto scores = scoreTranslations(hypotheses, data.references, arguments.open.bleuTokenizer, data.encoding);
    for (const auto& note : scores.notes)
        printNote(note);
    return {{{"examples", scores.examples},
             {"metrics", {{"bleu", scores.bleu}, {"chrf", scores.chrf}}},
             {"signature", fmt::format("BLEU|{} chrF2|{}", scores.bleuSignature, scores.chrfSignature)}},
            fmt::format("BLEU  {:6.2f}  {}\nchrF  {:6.2f}  {}\n", scores.bleu, scores.bleuSignature, scores.chrf,
                        scores.chrfSignature)};
}

Action declare(Options& options) {
    const auto hypotheses = std::make_shared<std::filesystem::path>();
    options.path("--hyp", *hypotheses, "Translations, one a line");
    options.require("--hyp");
    options.references("--ref", options.arguments().open.data, "Reference translations; repeatable");
    options.require("--ref");
    options.encoding();
    options.bleuTokenizer();
    return [hypotheses](const Arguments& arguments) { return run(arguments, *hypotheses); };
}

} // namespace

Command scoreCommand() {
    return {"score", "BLEU and chrF of a file of translations", "--hyp output.de --ref test.de", declare};
}

} // namespace headscope::cli
