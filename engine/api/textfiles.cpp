#include "engine/api/textfiles.h"

#include "engine/core/errors.h"
#include "engine/io/dataset.h"
#include "engine/io/files.h"
#include "engine/task/bleu.h"
#include "engine/task/chrf.h"

namespace headscope {

TranslationScores scoreTranslations(const fs::path& hypotheses, const std::vector<fs::path>& references,
                                    BleuTokenizer tokenizer, const std::string& encoding) {
    if (references.empty())
        throw InputError("There is nothing to score against. Name at least one reference file.");
    auto dataset = readParallelText({.path = hypotheses, .references = references, .encoding = encoding});
    const auto& examples = dataset.examples;
    if (auto advice = bleuTokenizerAdvice(examples, tokenizer))
        dataset.notes.push_back(std::move(*advice));
    BleuCounts bleu;
    ChrfCounts chrf;
    for (const auto& example : examples) {
        bleu += countBleu(example.text, example.references, tokenizer);
        chrf += countChrf(example.text, example.references);
    }
    return {static_cast<int>(examples.size()),
            bleuScore(bleu),
            chrfScore(chrf),
            bleuSignature(references.size(), tokenizer),
            chrfSignature(references.size()),
            std::move(dataset.notes)};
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
