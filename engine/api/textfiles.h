#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/core/headscores.h"

#include <filesystem>
#include <string>
#include <vector>

/// Calls that need no model. They block, and throw InputError.
namespace headscope {

struct TranslationScores {
    int examples = 0;
    double bleu = 0;
    double chrf = 0;
    std::string bleuSignature;
    std::string chrfSignature;
    /// What the user should know about the files or the figures.
    std::vector<std::string> notes;
};

/// Scores a file of translations as sacreBLEU does.
TranslationScores scoreTranslations(const std::filesystem::path& hypotheses,
                                    const std::vector<std::filesystem::path>& references,
                                    BleuTokenizer tokenizer = BleuTokenizer::Standard,
                                    const std::string& encoding = {});

/// BLEU's and chrF's, in sacreBLEU's spelling. Empty unless a translator's data has references.
std::vector<std::string> metricSignatures(const WorkspaceInfo& info);

/// One column of a table with a row per head, as Headscope saves scores; by default the first column of scores.
/// Rows of slices are passed over.
HeadScores readHeadScores(const std::filesystem::path& path, const std::string& column = {});

/// Checks before long work that its result can be saved at `path`, which must be none of `inputs`.
void requireOutputPath(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs);
/// Replaces the file whole or not at all.
void saveText(const std::filesystem::path& path, const std::string& text);

} // namespace headscope
