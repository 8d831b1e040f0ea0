#include "app/cli/options.h"

#include "engine/core/cachesize.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headscope::cli {
namespace {

std::uint64_t seedSpelt(const std::string& text) {
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError("--seed takes a whole number from 0, not '", excerpt(text), "'.");
    return seed;
}

} // namespace

double shareSpelt(std::string_view text, std::string_view option) {
    const bool isPercentage = text.ends_with('%');
    const auto number = parseNumber(text.substr(0, text.size() - (isPercentage ? 1 : 0)));
    // A bare 1 could mean one head, one percent or all.
    if (!number || !std::isfinite(*number) || *number < 0 || (isPercentage ? *number > 100 : *number >= 1))
        throw InputError(option, " takes a share of the heads, as in 40% or 0.4, and not '", excerpt(text), "'.");
    return isPercentage ? *number / 100 : *number;
}

double decimalSpelt(const std::string& text, std::string_view option) {
    const auto number = parseNumber(trimmed(text));
    if (!number || !std::isfinite(*number))
        throw InputError(option, " takes a number, as in 0.05, and not '", excerpt(text), "'.");
    return *number;
}

AttentionKind kindNamed(const std::string& spelling, std::string_view option) {
    const auto* kind = std::ranges::find(attentionKinds, trimmed(spelling), kindName);
    if (kind == attentionKinds.end())
        throw InputError(option, " takes enc, dec and cross, and not '", excerpt(spelling), "'.");
    return *kind;
}

Metric metricNamed(const std::string& spelling, std::string_view option) {
    const auto name = replaceAll(asciiLower(trimmed(spelling)), "-", "_");
    const auto* metric = std::ranges::find(allMetrics, name == "f1" ? "macro_f1" : name, metricName);
    if (metric == allMetrics.end())
        throw InputError(option, ": '", excerpt(spelling), "' is not one of ",
                         join(choiceNames(allMetrics, metricName), ", "), ".");
    return *metric;
}

void Options::text(const std::string& name, std::string& target, const std::string& help) {
    value(
        name, [&target](const std::string& text) { target = text; }, help);
}

void Options::text(const std::string& name, std::optional<std::string>& target, const std::string& help) {
    value(
        name, [&target](const std::string& text) { target = text; }, help);
}

void Options::path(const std::string& name, std::filesystem::path& target, const std::string& help) {
    value(
        name, [&target](const std::string& text) { target = text; }, help, "PATH");
}

void Options::number(const std::string& name, int& target, const std::string& help, Range range) {
    // CLI11's own parser would read 010 as octal.
    const auto store = [name, &target, range](const std::string& text) {
        target = parseInteger(text).value_or(-1);
        if (target < range.lowest || target > range.highest)
            throw InputError(name, " takes a whole number from ", range.lowest, " to ", range.highest, ", not '",
                             excerpt(text), "'.");
    };
    value(name, store, help, "N");
}

void Options::decimal(const std::string& name, const std::function<void(double)>& store, const std::string& help) {
    value(
        name, [name, store](const std::string& text) { store(decimalSpelt(text, name)); }, help, "X");
}

void Options::share(const std::string& name, double& target, const std::string& help) {
    value(
        name, [name, &target](const std::string& text) { target = shareSpelt(text, name); }, help, "SHARE");
}

void Options::kinds(std::set<AttentionKind>& target, const std::string& help) {
    const auto store = [&target](const Texts& lists) {
        for (const auto& item : split(join(lists, ","), ','))
            target.insert(kindNamed(item, "--kinds"));
    };
    values("--kinds", store, help, "KINDS");
}

void Options::lock(std::string& target) {
    values(
        "--lock", [&target](const Texts& lists) { target = join(lists, ","); }, "Heads that must stay", "HEADS");
}

void Options::model(bool isRequired) {
    text("--model", m_arguments.open.model, "A checkpoint folder or a Hub id");
    if (isRequired)
        require("--model");
    reading();
}

void Options::reading() {
    auto& open = m_arguments.open;
    text("--prefix", open.prefix, "Put before each source text, exactly as given");
    auto& options = open.modelOptions;
    text("--revision", options.revision, "A branch, tag or commit on the Hub (default: main)");
    text("--tokenizer", options.tokenizer, "A folder or a Hub id, if the model has no tokenizer");
    text("--base", options.base, "An adapter's base model, if it is not where the adapter says");
    text("--source-lang", options.sourceLanguage, "For M2M100 (en) and NLLB (eng_Latn)");
    text("--target-lang", options.targetLanguage, "For M2M100 (de) and NLLB (deu_Latn)");
    number("--max-length", open.maxLength, "Cut inputs to N tokens (default: the model's limit)", {1});
}

void Options::off() {
    values(
        "--off", [&off = m_arguments.off](const Texts& lists) { off = join(lists, ","); },
        "Heads to switch off, as in enc.0.3,cross.5.*", "HEADS");
}

void Options::startToken() {
    choice(
        "--start-token", {"yes", "no"},
        [&open = m_arguments.open](std::size_t index) {
            open.startToken = index == 0 ? StartToken::Add : StartToken::Omit;
        },
        "Whether a causal language model reads its start token first (default: as its tokenizer does)");
}

void Options::machine() {
    text("--device", m_arguments.open.device, "auto (default), cpu, cuda or cuda:N");
    number("--threads", m_arguments.threads, "CPU threads (default: all cores)", {1, 1024});
    value(
        "--seed", [&open = m_arguments.open](const std::string& text) { open.seed = seedSpelt(text); },
        "Fixes shuffles and samples (default 0)", "N");
}

void Options::inference(bool isModelRequired) {
    model(isModelRequired);
    off();
    auto& arguments = m_arguments;
    choice(
        "--ablation", choiceNames(ablationKinds, ablationName),
        [&arguments](std::size_t index) { arguments.ablation.kind = ablationKinds.at(index); },
        "What stands in for a head that is off (default zero)");
    path("--reference-data", arguments.reference.path, "What mean and resample draw on (default: --data)");
    references("--reference-ref", arguments.reference, "Its reference translations; repeatable");
    number("--reference-size", arguments.ablation.examples, "Examples drawn from it; 0 for all (default 64)", {0});
    startToken();
    machine();
    choice(
        "--precision", choiceNames(precisions, [](Precision precision) { return precisionName(precision); }),
        [&arguments](std::size_t index) { arguments.open.precision = precisions.at(index); },
        "Of the matrix products, the baseline's too; int8 is the CPU's fastest (default: on a GPU the checkpoint's "
        "own, on the CPU fp32)");
    const auto storeCache = [&arguments](const std::string& text) {
        arguments.open.cacheBytes = cacheBytesSpelt(text);
    };
    value("--cache", storeCache,
          "Room for what masks share (default: a quarter of free memory; on the CPU up to 2 GiB)", "MB");
}

void Options::input() {
    text("--text", m_arguments.text, "The input");
    require("--text");
    text("--pair", m_arguments.pair, "A classifier's second text");
}

void Options::data(bool isRequired) {
    auto& data = m_arguments.open.data;
    path("--data", data.path, "CSV, TSV, JSON, JSONL, TMX, or plain text with one example a line");
    if (isRequired)
        require("--data");
    references("--ref", data, "Reference translations; repeatable");
    text("--text-column", data.textColumn, "By name, or by number from 1");
    text("--pair-column", data.pairColumn, "A pair's second text, by name or number");
    text("--label-column", data.labelColumn, "Labels or reference translations, by name or number");
    text("--right-column", data.rightColumn, "A prompt contrast's right answer, by name or number");
    text("--wrong-column", data.wrongColumn, "A prompt contrast's wrong answer, by name or number");
    text("--corrupted-column", data.corruptedColumn, "A prompt contrast's corrupted prompt, by name or number");
    const auto labels = [&data](const std::string& list) {
        for (const auto& label : split(list, ','))
            data.labels.push_back(trimmed(label));
    };
    value("--labels", labels, "The data's label for each model output: a,b,c");
    number("--limit", data.limit, "Use the first N examples", {1});
    choice(
        "--header", {"yes", "no"},
        [&data](std::size_t index) { data.header = index == 0 ? HeaderRow::Present : HeaderRow::Absent; },
        "Whether a table has one (default: detected)");
    encoding();
    flag("--no-labels", data.ignoresAnswers, "Read only the texts, and compare with the dense model");
}

void Options::evalData() {
    path("--eval-data", m_arguments.evalData.path, "A second test set, read with the first one's options");
    references("--eval-ref", m_arguments.evalData, "Its reference translations; repeatable");
    text("--eval-prefix", m_arguments.evalPrefix, "Its prefix (default: --prefix)");
    text("--eval-text-column", m_arguments.evalData.textColumn, "If it differs from the first set's");
    text("--eval-label-column", m_arguments.evalData.labelColumn, "Likewise");
    text("--eval-source-lang", m_arguments.evalSourceLanguage, "Likewise");
    text("--eval-target-lang", m_arguments.evalTargetLanguage, "Likewise");
    number("--eval-limit", m_arguments.evalData.limit, "Use its first N examples", {1});
}

void Options::references(const std::string& name, DataOptions& data, const std::string& help) {
    values(
        name, [&data](const Texts& paths) { data.references.assign(paths.begin(), paths.end()); }, help, "PATH");
}

void Options::encoding() {
    text("--encoding", m_arguments.open.data.encoding, "Of the data files, as in cp1251 (default: UTF-8)");
}

void Options::bleuTokenizer() {
    choice(
        "--tokenize", choiceNames(bleuTokenizers, bleuTokenizerName),
        [&chosen = m_arguments.open.bleuTokenizer](std::size_t index) { chosen = bleuTokenizers.at(index); },
        "sacreBLEU's tokeniser (default: 13a, or zh or char where the references' script needs it)");
}

void Options::decoding() {
    number("--beam", m_arguments.decoding.beam, "Beam size (default 1: greedy)", {1, 1024});
    number("--max-new-tokens", m_arguments.decoding.maxNewTokens, "Longest translation (default 200)", {1});
}

void Options::metrics(const std::string& name, const std::string& help) {
    const auto store = [name, &all = m_arguments.metrics](const Texts& lists) {
        for (const auto& spelling : split(join(lists, ","), ','))
            if (const auto metric = metricNamed(spelling, name); std::ranges::count(all, metric) == 0)
                all.push_back(metric);
    };
    values(name, store, help + ", of: " + join(choiceNames(allMetrics, metricName), ", "), "NAMES");
}

void Options::heads(const std::string& help) {
    value(
        "--heads", [&heads = m_arguments.heads](const std::string& text) { heads = text; },
        help + ", spelt as for --off", "HEADS");
}

void Options::sliceBy() {
    text("--slice-by", m_arguments.sliceKey, "Also by parts of the data: length, or a column's name");
}

void Options::resume() {
    path("--resume", m_arguments.resume, "Keep each mask's figures in this file, and skip those that it has");
}

void Options::study() {
    path("--study", m_arguments.study, "Add the results to this .headscope file, which the window opens");
}

void Options::sample(const std::string& help) {
    number("--sample", m_arguments.sample, help, {1});
}

void Options::csv(const std::string& help) {
    path("--csv", m_arguments.csv, help);
}

} // namespace headscope::cli
