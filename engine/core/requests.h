#pragma once

#include "engine/core/device.h"
#include "engine/core/evaluation.h"
#include "engine/core/headscores.h"
#include "engine/core/slice.h"

#include <filesystem>

namespace headscope {

enum class HeaderRow { Detect, Present, Absent };

struct DataOptions {
    /// A table (CSV, TSV, JSON, JSONL), TMX, or plain text with one example a line.
    std::filesystem::path path;
    /// Translations of a plain-text `path`, line by line.
    std::vector<std::filesystem::path> references;
    /// Each a name or a number counted from 1. In TMX, a language. Empty: found by the usual names.
    std::string textColumn;
    std::string pairColumn;
    std::string labelColumn;
    /// The data's label for each model output, in order.
    std::vector<std::string> labels;
    /// Keeps the first so many examples; zero keeps all.
    int limit = 0;
    HeaderRow header = HeaderRow::Detect;
    /// As iconv names it. Empty: UTF-8, or what a byte-order mark says.
    std::string encoding;
    /// Reads the texts alone, so that figures compare with the dense model.
    bool ignoresAnswers = false;
    /// For a language model, the columns of a table of prompt contrasts. Empty: found by the usual names.
    std::string rightColumn;
    std::string wrongColumn;
    std::string corruptedColumn;
    bool operator==(const DataOptions&) const = default;
};

/// How to come by a model, besides its name.
struct ModelOptions {
    /// A branch, tag or commit on the Hub. Empty: main.
    std::string revision;
    /// A folder or a Hub id. Empty: the model's own, its parent folder's, or for an adapter its base's.
    std::string tokenizer;
    /// For an adapter: a folder or a Hub id that replaces the base model that it names.
    std::string base;
    /// For M2M100 and NLLB, in the tokenizer's spelling: "de" or "deu_Latn".
    std::string sourceLanguage;
    std::string targetLanguage;
    bool operator==(const ModelOptions&) const = default;
};

/// Whether a causal language model reads its start token before each text.
enum class StartToken { AsTokenizer, Add, Omit };

struct OpenRequest {
    /// A checkpoint folder or a Hub id.
    std::string model;
    /// Without a path, the workspace serves inspection and export only.
    DataOptions data;
    /// Put before each source text, exactly as given.
    std::string prefix;
    /// "auto", "cpu", "cuda" or "cuda:N".
    std::string device = "auto";
    /// Fixes the shuffle behind running estimates, and samples.
    std::uint64_t seed = 0;
    /// Room for cached residual streams. Unset: a quarter of the device's free memory, on the CPU up to 2 GiB.
    std::optional<std::int64_t> cacheBytes;
    ModelOptions modelOptions;
    /// Inputs are cut to so many tokens. Zero: the model's limit.
    int maxLength = 0;
    BleuTokenizer bleuTokenizer = BleuTokenizer::Standard;
    StartToken startToken = StartToken::AsTokenizer;
    Precision precision = Precision::Fp32;
};

/// Another test set for a model that is open.
struct DataRequest {
    DataOptions data;
    std::string prefix;
    /// As in ModelOptions. Empty: the first set's.
    std::string sourceLanguage;
    std::string targetLanguage;
};

struct DecodingOptions {
    int beam = 1;
    int maxNewTokens = 200;
    bool operator==(const DecodingOptions&) const = default;
};

struct EvaluationRequest {
    HeadMask mask;
    /// Empty: the task's usual ones.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// Parts of the set that get figures of their own too.
    std::vector<Slice> slices;
};

struct ScoreRequest {
    ScoreKind kind = ScoreKind::Importance;
    HeadMask mask;
    /// Scores a seeded sample of so many examples; zero takes all.
    int examples = 0;
    /// LRP on a translator or a language model samples so many target positions instead.
    int targetPositions = 256;
    /// Importance only: takes the gradient's magnitude at each token, as Michel et al.'s code does.
    bool isPerToken = false;
    /// Scores only these examples.
    std::optional<Slice> slice;
};

struct InspectionRequest {
    std::string text;
    std::optional<std::string> pair;
    HeadMask mask;
    DecodingOptions decoding;
    /// Spells tokens as characters, where the vocabulary would spell their bytes.
    bool wantsReadableTokens = false;
    /// What patched heads take their output from.
    std::optional<std::string> corrupted;
    /// Records the original model's attention too.
    bool wantsAttentionBefore = false;
};

enum class ExportFormat {
    /// The original shapes, which stock Transformers loads.
    Compatible,
    /// The heads are cut out of the tensors.
    Compact
};

struct ExportRequest {
    HeadMask mask;
    /// Must be new or empty.
    std::filesystem::path folder;
    ExportFormat format = ExportFormat::Compatible;
    /// Rounds changed weights to the type in which the source stores them. Otherwise they are written in fp32.
    bool keepsSourceType = false;
    /// For the model card: how the heads were chosen, in a sentence or a few.
    std::string origin;
    /// Whether the reloaded export is measured on the workspace's data, if it has any.
    bool measures = false;
    /// Whether that data had a part in choosing the mask or fitting the weights, which flatters the figures.
    bool dataChoseMask = true;
    /// Empty: the task's main one, and those that cost nothing more.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
};

struct ExportReport {
    std::filesystem::path folder;
    std::int64_t parameters = 0;
    std::int64_t bytes = 0;
    /// Between the reloaded export and the masked model.
    double maxLogitDifference = 0;
    ExportFormat format = ExportFormat::Compatible;
    /// Of the reloaded export against the original model, if it was measured.
    std::optional<Evaluation> evaluation;
};

} // namespace headscope
