#pragma once

#include "engine/core/evaluation.h"
#include "engine/core/example.h"
#include "engine/task/counts.h"

#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// Output length, reference length, then matches and totals for each order from 1 to 4.
using BleuCounts = Counts<10>;

/// The words that BLEU counts.
std::vector<std::u32string> tokenizeForBleu(const std::string& sentence, BleuTokenizer tokenizer);

/// sacreBLEU's defaults: mixed case, exponential smoothing.
BleuCounts countBleu(const std::string& hypothesis, const std::vector<std::string>& references,
                     BleuTokenizer tokenizer = BleuTokenizer::Standard);
double bleuScore(const BleuCounts& counts);
std::optional<double> lengthRatio(const BleuCounts& counts);
std::string bleuSignature(std::size_t references, BleuTokenizer tokenizer = BleuTokenizer::Standard);

/// The one for the script of most of the references.
BleuTokenizer bleuTokenizerFor(const std::vector<Example>& examples);
/// For a script that 13a does not split: which tokeniser serves if none is asked for, or a warning of one that does not
/// suit.
std::optional<std::string> bleuTokenizerAdvice(const std::vector<Example>& examples,
                                               std::optional<BleuTokenizer> asked);
/// A warning if the references, or the texts where those are the translations, seem to be tokenised already.
std::optional<std::string> tokenizedTextAdvice(const std::vector<Example>& examples, bool areTextsTranslations);

} // namespace headscope
