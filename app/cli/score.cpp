#include "app/cli/command.h"
#include "engine/api/textfiles.h"

#include <fmt/format.h>

namespace headscope::cli {
namespace {

class ScoreCommand : public Command {
public:
    void fields(Fields& fields) override {
        fields.path("--hyp", m_hypotheses, "Translations, one a line or in WMT's SGML or XML").required();
        arguments.declareReferences(fields, true);
    }

    Report run() override {
        const auto& data = arguments.open.data;
        const auto scores =
            scoreTranslations(m_hypotheses, data.references, arguments.open.bleuTokenizer, data.encoding);
        for (const auto& note : scores.notes)
            console().note(note);
        return {{{"examples", scores.examples},
                 {"metrics", {{"bleu", scores.bleu}, {"chrf", scores.chrf}}},
                 {"signature", fmt::format("BLEU|{} chrF2|{}", scores.bleuSignature, scores.chrfSignature)}},
                fmt::format("BLEU  {:6.2f}  {}\nchrF  {:6.2f}  {}\n", scores.bleu, scores.bleuSignature, scores.chrf,
                            scores.chrfSignature)};
    }

private:
    std::filesystem::path m_hypotheses;
};

} // namespace

CommandEntry scoreCommand() {
    return {{"score", "BLEU and chrF of a file of translations", "--hyp output.de --ref test.de"},
            {std::make_shared<ScoreCommand>()}};
}

} // namespace headscope::cli
