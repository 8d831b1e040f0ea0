#include "engine/study/inputs.h"

#include <charconv>

namespace headscope {
namespace {

std::uint64_t seedSpelt(const std::string& text) {
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError("--seed takes a whole number from 0, not '", excerpt(text), "'.");
    return seed;
}

} // namespace

void Inputs::declare(Fields& fields, const Needs& needs) {
    if (needs.model != Needs::Use::None) {
        declareModel(fields, needs.model == Needs::Use::Required);
        declareOff(fields);
    }
    declareReading(fields);
    declareStartToken(fields);
    if (needs.data != Needs::Use::None)
        declareData(fields, needs.data == Needs::Use::Required);
    if (needs.secondSet)
        declareSecondSet(fields);
    if (needs.decoding)
        declareDecoding(fields);
    if (needs.ablation) {
        declareAblation(fields);
        declarePrecision(fields);
    }
    declareDevice(fields);
    declareThreads(fields);
}

void Inputs::declareModel(Fields& fields, bool isRequired) {
    fields.source("--model", open.model, "A checkpoint folder or a Hub id").required(isRequired);
}

void Inputs::declareReading(Fields& fields) {
    auto& options = open.modelOptions;
    fields.text("--prefix", open.prefix, "Put before each source text, exactly as given");
    fields.text("--revision", options.revision, "A branch, tag or commit on the Hub (default: main)");
    fields.source("--tokenizer", options.tokenizer, "A folder or a Hub id, if the model has no tokenizer");
    fields.source("--base", options.base, "An adapter's base model, if it is not where the adapter says");
    fields.text("--source-lang", options.sourceLanguage, "For M2M100 (en) and NLLB (eng_Latn)");
    fields.text("--target-lang", options.targetLanguage, "For M2M100 (de) and NLLB (deu_Latn)");
    fields.count("--max-length", open.maxLength, "Cut inputs to N tokens (default: the model's limit)");
}

void Inputs::declareStartToken(Fields& fields) {
    fields.choice("--start-token", open.startToken, {{"yes", StartToken::Add}, {"no", StartToken::Omit}},
                  "Whether a causal language model reads its start token first (default: as its tokenizer does)");
}

void Inputs::declareOff(Fields& fields) {
    auto& field =
        fields.text("--off", off, "Heads to switch off, as in enc.0.3,cross.5.*, or only at a position: dec.5.5@-1");
    field.placeholder = "HEADS";
    field.isList = true;
}

void Inputs::declareAblation(Fields& fields) {
    fields.choice("--ablation", ablation.kind, ablationKinds, ablationName, "What stands in for a head that is off");
    fields.path("--reference-data", reference.path, "What mean and resample draw on (default: --data)");
    fields.paths("--reference-ref", reference.references, "Its reference translations; repeatable");
    fields.count("--reference-size", ablation.examples, "Examples drawn from it; 0 for all", 0);
}

void Inputs::declareDevice(Fields& fields) {
    fields.text("--device", open.device, "auto, cpu, cuda or cuda:N");
    const auto setSeed = [this](const std::string& text) { open.seed = seedSpelt(text); };
    fields.value("--seed", "N", "Fixes shuffles and samples", setSeed, [this] { return concat(open.seed); });
}

void Inputs::declareThreads(Fields& fields) {
    fields.count("--threads", threads, "CPU threads (default: all cores)", 1, 1024);
}

void Inputs::declarePrecision(Fields& fields) {
    constexpr std::int64_t megabyte = 1'000'000;
    fields.choice("--precision", open.precision, precisions, precisionName,
                  "Of the matrix products, the baseline's too; int8 is the CPU's fastest (default: on a GPU the "
                  "checkpoint's own, on the CPU fp32)");
    const auto setCache = [this](const std::string& text) {
        open.cacheBytes = megabyte * countSpelt(text, "--cache, in megabytes,", 0, 1'000'000'000);
    };
    fields.value("--cache", "MB",
                 "Room for what masks share (default: a quarter of free memory; on the CPU up to 2 GiB)", setCache,
                 [this] { return open.cacheBytes ? concat(*open.cacheBytes / megabyte) : ""; });
}

void Inputs::declareData(Fields& fields, bool isRequired) {
    auto& data = open.data;
    fields.path("--data", data.path, "A table or text file, a folder, or a Hub data set as owner/name:split")
        .required(isRequired);
    declareReferences(fields, false);
    fields.text("--text-column", data.textColumn, "By name, or by number from 1");
    fields.text("--pair-column", data.pairColumn, "A pair's second text, by name or number");
    fields.text("--label-column", data.labelColumn, "Labels or reference translations, by name or number");
    fields.text("--right-column", data.rightColumn, "A prompt contrast's right answer, by name or number");
    fields.text("--wrong-column", data.wrongColumn, "A prompt contrast's wrong answer, by name or number");
    fields.text("--corrupted-column", data.corruptedColumn, "A prompt contrast's corrupted prompt, by name or number");
    const auto setLabels = [&data](const Texts& labels) { data.labels = labels; };
    fields.list("--labels", "NAMES", "The data's label for each model output: a,b,c", setLabels,
                [&data] { return data.labels; });
    fields.count("--limit", data.limit, "Use the first N examples");
    fields.choice("--header", data.header, {{"yes", HeaderRow::Present}, {"no", HeaderRow::Absent}},
                  "Whether a table has one (default: detected)");
    fields.flag("--no-labels", data.ignoresAnswers, "Read only the texts, and compare with the original model");
    fields.choice("--task", data.task,
                  {{"text", DataTask::Text},
                   {"answers", DataTask::Answers},
                   {"last-word", DataTask::LastWord},
                   {"letters", DataTask::Letters},
                   {"pairs", DataTask::Pairs},
                   {"ranking", DataTask::Ranking}},
                  "What to measure, where a file can serve in several ways (default: by its columns)");
    fields.count("--shots", data.shots, "Put N solved questions before each one", 1, 1000);
    fields.path("--shots-from", data.shotsFrom,
                "Their file (default: the first questions of --data, which are then not scored)");
    declareChat(fields, open.chat, "for conversations, if there is one");
}

void Inputs::declareReferences(Fields& fields, bool areRequired) {
    fields.paths("--ref", open.data.references, "Reference translations; repeatable").required(areRequired);
    fields.text("--encoding", open.data.encoding, "Of the data files, as in cp1251 (default: UTF-8)");
    fields.choice("--tokenize", open.bleuTokenizer, bleuTokenizers, bleuTokenizerName,
                  "sacreBLEU's tokeniser (default: 13a, or zh or char where the references' script needs it)");
}

void Inputs::declareSecondSet(Fields& fields) {
    fields.path("--eval-data", second.data.path, "A second test set, read with the first one's options");
    fields.paths("--eval-ref", second.data.references, "Its reference translations; repeatable");
    fields.text("--eval-prefix", secondPrefix, "Its prefix (default: --prefix)");
    fields.text("--eval-text-column", second.data.textColumn, "Its column of texts, if that differs");
    fields.text("--eval-label-column", second.data.labelColumn, "Its column of labels or references, if that differs");
    fields.text("--eval-source-lang", second.sourceLanguage, "Its source language, if that differs");
    fields.text("--eval-target-lang", second.targetLanguage, "Its target language, if that differs");
    fields.count("--eval-limit", second.data.limit, "Use its first N examples");
}

void Inputs::declareDecoding(Fields& fields) {
    fields.count("--beam", decoding.beam, "Beam size; 1 is greedy", 1, 1024);
    fields.count("--max-new-tokens", decoding.maxNewTokens, "Longest translation or answer");
}

void declareChat(Fields& fields, ChatOptions& chat, const std::string& usual) {
    fields.choice<std::optional<bool>, bool>("--chat", chat.usesTemplate, {{"yes", true}, {"no", false}},
                                             "Whether to use the model's chat template (default: " + usual + ")");
    fields.text("--system", chat.system, "A system message, for the chat template");
}

DataRequest Inputs::secondSet() const {
    return {readLike(open.data, second.data), secondPrefix.value_or(open.prefix), second.sourceLanguage,
            second.targetLanguage};
}

void Inputs::setSecondSet(const DataRequest& request) {
    second = request;
    if (request.prefix != open.prefix && !request.data.path.empty())
        secondPrefix = request.prefix;
}

DataOptions readLike(const DataOptions& first, const DataOptions& own) {
    DataOptions options{.labels = first.labels, .encoding = first.encoding, .ignoresAnswers = first.ignoresAnswers};
    if (own.path.extension() == first.path.extension())
        options = first;
    options.inheritTaskOf(first);
    options.path = own.path;
    options.references = own.references;
    options.limit = own.limit;
    for (const auto column : {&DataOptions::textColumn, &DataOptions::labelColumn})
        if (!(own.*column).empty())
            options.*column = own.*column;
    return options;
}

} // namespace headscope
