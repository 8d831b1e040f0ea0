#include "app/gui/open/launchoptions.h"

#include "app/gui/state/paths.h"
#include "engine/core/cachesize.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope {
namespace {

void declareOptions(QCommandLineParser& parser) {
    parser.setApplicationDescription("See which attention heads of a Transformer matter, and remove the rest.\n"
                                     "Example: headscope --model my-classifier --data dev.tsv --off enc.0.3");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("study", "A .headscope file, in place of --model and --data.", "[study]");
    parser.addOptions({
        {"model", "A checkpoint folder or a Hub id.", "model"},
        {"revision", "A branch, tag or commit on the Hub.", "name"},
        {"tokenizer", "A folder or Hub id to take the tokenizer from.", "model"},
        {"base", "An adapter's base model, in place of the one it names.", "model"},
        {"source-lang", "For M2M100 and NLLB, as in en or eng_Latn.", "code"},
        {"target-lang", "For M2M100 and NLLB, as in de or deu_Latn.", "code"},
        {"prefix", "Put before each source text, exactly as given.", "text"},
        {"start-token", "Whether a causal language model reads its start token first.", "yes|no"},
        {"max-length", "Cut inputs to so many tokens.", "n"},
        {"data", "CSV, TSV, JSON, JSONL, TMX, or one example a line.", "file"},
        {"ref", "Reference translations of a plain-text --data; repeatable.", "file"},
        {"text-column", "By name, or by number from 1.", "column"},
        {"pair-column", "A classifier's second text.", "column"},
        {"label-column", "Labels, or reference translations.", "column"},
        {"right-column", "A prompt contrast's right answer.", "column"},
        {"wrong-column", "A prompt contrast's wrong answer.", "column"},
        {"corrupted-column", "A prompt contrast's corrupted prompt.", "column"},
        {"labels", "The data's label for each model output, in order.", "a,b,c"},
        {"no-labels", "Read the texts alone, and compare with the dense model."},
        {"header", "Whether the first row names the columns (default: detected).", "yes|no"},
        {"encoding", "The data's encoding, as in windows-1252.", "name"},
        {"limit", "Use the first so many examples.", "n"},
        {"tokenize", "BLEU's tokeniser: 13a, intl, zh or char. Default: by the references' script.", "name"},
        {"off", "Heads to switch off, as in enc.0.3,cross.5.*", "heads"},
        {"seed", "Fixes shuffles and samples (default 0).", "n"},
        {"device", "auto, cpu, cuda or cuda:N (default: as in the preferences).", "device"},
        {"precision",
         "Of the matrix products: fp32, bf16, fp16 or int8 (default: on a GPU the checkpoint's own, on the CPU fp32).",
         "name"},
        {"cache", "Room for what masks share.", "megabytes"},
    });
}

std::string textOf(const QCommandLineParser& parser, const char* option) {
    return parser.value(option).toStdString();
}

/// Zero if the option is absent.
int countOf(const QCommandLineParser& parser, const char* option) {
    if (!parser.isSet(option))
        return 0;
    const auto count = parseInteger(textOf(parser, option));
    if (!count || *count < 1)
        throw InputError("--", option, " takes a whole number from 1, not '", excerpt(textOf(parser, option)), "'.");
    return *count;
}

std::uint64_t seedOf(const QCommandLineParser& parser) {
    bool isNumber = true;
    const auto seed = parser.isSet("seed") ? parser.value("seed").toULongLong(&isNumber) : 0;
    if (!isNumber)
        throw InputError("--seed takes a whole number from 0, not '", excerpt(textOf(parser, "seed")), "'.");
    return seed;
}

/// The enumeration's first value if the option is absent.
template <typename Choice>
Choice yesOrNo(const QCommandLineParser& parser, const char* option, Choice yes, Choice no) {
    if (!parser.isSet(option))
        return {};
    const auto answer = textOf(parser, option);
    if (answer != "yes" && answer != "no")
        throw InputError("--", option, " takes yes or no, not '", excerpt(answer), "'.");
    return answer == "yes" ? yes : no;
}

std::optional<BleuTokenizer> bleuTokenizerOf(const QCommandLineParser& parser) {
    if (!parser.isSet("tokenize"))
        return std::nullopt;
    const auto name = textOf(parser, "tokenize");
    for (const auto tokenizer : bleuTokenizers)
        if (name == bleuTokenizerName(tokenizer))
            return tokenizer;
    throw InputError("--tokenize takes 13a, intl, zh or char, not '", excerpt(name), "'.");
}

std::optional<Precision> precisionOf(const QCommandLineParser& parser) {
    if (!parser.isSet("precision"))
        return std::nullopt;
    const auto name = textOf(parser, "precision");
    for (const auto precision : precisions)
        if (name == precisionName(precision))
            return precision;
    throw InputError("--precision takes fp32, bf16, fp16 or int8, not '", excerpt(name), "'.");
}

DataOptions dataOptionsOf(const QCommandLineParser& parser) {
    DataOptions data{.path = toPath(parser.value("data")),
                     .textColumn = textOf(parser, "text-column"),
                     .pairColumn = textOf(parser, "pair-column"),
                     .labelColumn = textOf(parser, "label-column"),
                     .limit = countOf(parser, "limit"),
                     .header = yesOrNo(parser, "header", HeaderRow::Present, HeaderRow::Absent),
                     .encoding = textOf(parser, "encoding"),
                     .ignoresAnswers = parser.isSet("no-labels"),
                     .rightColumn = textOf(parser, "right-column"),
                     .wrongColumn = textOf(parser, "wrong-column"),
                     .corruptedColumn = textOf(parser, "corrupted-column")};
    for (const auto& path : parser.values("ref"))
        data.references.push_back(toPath(path));
    for (const auto& list : parser.values("labels"))
        for (const auto& label : list.split(','))
            data.labels.push_back(label.trimmed().toStdString());
    return data;
}

} // namespace

LaunchOptions parseLaunchOptions(QCommandLineParser& parser, const QStringList& arguments,
                                 const Preferences& preferences) {
    declareOptions(parser);
    if (!parser.parse(arguments))
        throw InputError(parser.errorText().toStdString());
    const auto studies = parser.positionalArguments();
    if (studies.size() > 1)
        throw InputError("Unexpected argument '", studies[1].toStdString(), "'.");
    for (const auto& option : studies.isEmpty() ? QStringList() : parser.optionNames())
        if (!QStringList{"device", "cache", "help", "h", "version", "v"}.contains(option))
            throw InputError("Unexpected argument '", studies[0].toStdString(), "': a study takes the place of --",
                             option.toStdString(), ".");
    if (parser.isSet("off") && !parser.isSet("model"))
        throw InputError("--off needs --model.");
    return {{.model = toPath(parser.value("model")),
             .data = dataOptionsOf(parser),
             .prefix = textOf(parser, "prefix"),
             .device = parser.isSet("device") ? textOf(parser, "device") : preferences.device,
             .seed = seedOf(parser),
             .cacheBytes = parser.isSet("cache") ? std::optional(cacheBytesSpelt(textOf(parser, "cache")))
                                                 : preferences.cacheBytes,
             .modelOptions = {.revision = textOf(parser, "revision"),
                              .tokenizer = toPath(parser.value("tokenizer")),
                              .base = toPath(parser.value("base")),
                              .sourceLanguage = textOf(parser, "source-lang"),
                              .targetLanguage = textOf(parser, "target-lang")},
             .maxLength = countOf(parser, "max-length"),
             .bleuTokenizer = bleuTokenizerOf(parser),
             .startToken = yesOrNo(parser, "start-token", StartToken::Add, StartToken::Omit),
             .precision = precisionOf(parser)},
            parser.values("off").join(','),
            studies.value(0)};
}

} // namespace headscope
