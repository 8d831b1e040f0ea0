#pragma once

#include "engine/core/headscores.h"
#include "engine/core/workspaceinfo.h"

#include <filesystem>
#include <functional>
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
                                    std::optional<BleuTokenizer> asked = {}, const std::string& encoding = {});

struct ScoreColumn {
    HeadScores scores;
    /// Set if the column has the name of a score that has two scales.
    std::optional<ScoreKind> kind;
    /// Whether they are normalised within layers.
    bool isScaled = false;
};

/// One column of a table with a row per head, as Headscope saves scores; by default the first column of scores.
/// Rows of slices are passed over.
ScoreColumn readHeadScores(const std::filesystem::path& path, const std::string& column = {});

/// Checks before long work that its result can be saved at `path`, which must be none of `inputs`.
void requireOutputPath(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs);
/// Throws InputError if the file is a study, a model's weights or a run's state, which no table or page replaces.
void requireReplaceable(const std::filesystem::path& path);
/// Replaces the file whole or not at all, if it may be replaced.
void saveText(const std::filesystem::path& path, const std::string& text);
/// Replaces the file with what `change` makes of its text, while no other program does. A missing file has none.
void updateText(const std::filesystem::path& path, const std::function<std::string(const std::string&)>& change);

} // namespace headscope
