#include "engine/api/textfiles.h"

#include "engine/core/errors.h"
#include "engine/io/dataset.h"
#include "engine/io/files.h"
#include "engine/task/bleu.h"
#include "engine/task/chrf.h"

namespace headscope {

TranslationScores scoreTranslations(const fs::path& hypotheses, const std::vector<fs::path>& references) {
    if (references.empty())
        throw InputError("There is nothing to score against. Name at least one reference file.");
    const auto examples = readParallelText(hypotheses, references);
    BleuCounts bleu;
    ChrfCounts chrf;
    for (const auto& example : examples) {
        bleu += countBleu(example.text, example.references);
        chrf += countChrf(example.text, example.references);
    }
    return {static_cast<int>(examples.size()), bleuScore(bleu), chrfScore(chrf), bleuSignature(references.size()),
            chrfSignature(references.size())};
}

void requireOutputPath(const fs::path& path, const std::vector<fs::path>& inputs) {
    requireWritable(path);
    std::error_code missing;
    for (const auto& input : inputs)
        if (fs::equivalent(path, input, missing))
            throw InputError(path.string(), " is one of the inputs. Choose another file for the results.");
}

void saveText(const fs::path& path, const std::string& text) {
    writeFileAtomically(path, text);
}

} // namespace headscope
