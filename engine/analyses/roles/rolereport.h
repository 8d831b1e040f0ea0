#pragma once

#include "engine/core/csv.h"
#include "engine/core/headmask.h"

#include <filesystem>

namespace headscope {

enum class Role { Positional, Syntactic, RareWord, Induction };

inline constexpr std::array allRoles{Role::Positional, Role::Syntactic, Role::RareWord, Role::Induction};

/// "positional", "syntactic", "rare-word" or "induction".
std::string_view roleName(Role role);

/// By how much a syntactic head must beat the positional baseline. Voita et al.'s "10%" can be read both ways.
struct Margin {
    double percent = 10;
    /// A share of the baseline, not percentage points.
    bool isRelative = false;

    double above(double baseline) const { return baseline + (isRelative ? baseline : 1) * percent / 100; }
    bool operator==(const Margin&) const = default;
};

struct RoleRequest {
    HeadMask mask;
    /// Parsed sentences for the syntactic test. Without a test set, the other tests read them too.
    std::filesystem::path conllu;
    /// The text by which tokens are rare. Empty: the test set, or else the parsed sentences.
    std::filesystem::path corpus;
    Margin margin;
    /// A seeded sample of so many examples, and so many leading parsed sentences. Zero takes all.
    int sentences = 0;
    /// Without references, a translator's decoder is tested on the model's translations of so many sentences.
    int translations = 200;
    int maxNewTokens = 200;
    bool operator==(const RoleRequest&) const = default;
};

/// Where a head looked in one sentence. The numbers are indices into `words`.
struct RoleExample {
    /// Words or tokens, each with the space that follows it.
    std::shared_ptr<const std::vector<std::string>> words;
    /// Unset where all queries are pooled.
    std::optional<int> query;
    int attended = 0;
    /// Where the role would have it look.
    std::vector<int> expected;

    bool isHit() const;
};

/// One head in one test. Figures run from 0 to 1.
struct RoleScore {
    /// A rate of fewer cases gives no role.
    static constexpr int fewestCases = 10;

    HeadId head;
    Role role = Role::Positional;
    /// The head's best offset, as in "-1"; a relation and a direction, as in "amod to governor"; or what is sought.
    std::string detail;
    double score = 0;
    /// For syntax the score of always choosing `baselineOffset`; otherwise that of a random choice.
    double baseline = 0;
    double threshold = 0;
    bool hasRole = false;
    /// The queries, words or sentences that the score is a mean of.
    std::int64_t cases = 0;
    std::optional<int> baselineOffset;
    /// Rare words only: the rate for the rarest token alone.
    std::optional<double> rarestScore;
    /// The mean attention on what is left out: a prefix, special tokens, a causal model's first position. Induction
    /// has its own; the other tests repeat the positional one's.
    std::optional<double> leftOut;
    std::vector<RoleExample> examples;
};

struct RoleReport {
    RoleRequest request;
    /// Every test of every self-attention head that is on, by head and then by role.
    std::vector<RoleScore> scores;
    /// For each offset, how often a head's largest weight lands there.
    std::map<HeadId, std::map<int, double>> offsets;
    /// The roles that no head was tested for, and why.
    std::map<Role, std::string> untested;
    /// How many the positional test read, how many of these a translator's decoder read, and how many had a parse.
    int sentences = 0;
    int decoderSentences = 0;
    int parsedSentences = 0;
    /// The file that tokens were counted in, and their number.
    std::string countedFile;
    std::int64_t countedTokens = 0;
    std::vector<std::string> notes;
};

/// A row for each score.
CsvTable roleTable(const RoleReport& report);

} // namespace headscope
