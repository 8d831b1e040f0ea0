#include "engine/core/headnames.h"
#include "engine/core/wording.h"
#include "engine/study/attachments.h"
#include "engine/study/fields.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, AblationKind& kind) {
    transferChoice(archive, kind, {"zero", "mean", "resample", "patch"});
}

static void transfer(const Archive& archive, BleuTokenizer& tokenizer) {
    transferChoice(archive, tokenizer, {"13a", "intl", "zh", "char"});
}

static void transfer(const Archive& archive, Verdict& verdict) {
    transferChoice(archive, verdict, {"met", "missed", "unproven"});
}

static void transfer(const Archive& archive, DataOptions& data) {
    archive("path", data.path)("references", data.references)("limit", data.limit)("encoding", data.encoding);
    archive("text_column", data.textColumn)("pair_column", data.pairColumn)("label_column", data.labelColumn);
    archive("right_column", data.rightColumn)("wrong_column", data.wrongColumn);
    archive("corrupted_column", data.corruptedColumn)("labels", data.labels)("no_labels", data.ignoresAnswers);
    transferChoice(archive.field("header"), data.header, {"detect", "yes", "no"});
    if (archive.isAtLeast(2)) {
        archive("windows_1252_files", data.windows1252Files)("as_is", data.isTakenAsIs);
        archive("shots", data.shots)("shots_from", data.shotsFrom)("inherited_task", data.hasInheritedTask);
        transferChoice(archive.field("task"), data.task,
                       {"detect", "text", "answers", "last-word", "letters", "pairs", "ranking"});
    }
    archive.require(data.limit >= 0 && data.shots >= 0, "have a limit from 0");
}

static void transfer(const Archive& archive, Interval& interval) {
    archive("low", interval.low)("high", interval.high);
}

static void transfer(const Archive& archive, OutputHealth& health) {
    archive("length_ratio", health.lengthRatio)("empty", health.empty)("capped", health.capped);
}

static void transfer(const Archive& archive, LabelOffer& offer) {
    archive("labels", offer.labels)("accuracy", offer.accuracy)("examples", offer.examples);
}

static void transfer(const Archive& archive, SliceFigures& figures) {
    archive("name", figures.name)("examples", figures.examples)("estimates", figures.estimates);
}

/// A folder is saved by its whole path, which tells it from a Hub id.
static void transferSource(const Archive& archive, std::string& source) {
    std::error_code unreadable;
    if (!archive.isReading() && std::filesystem::is_directory(source, unreadable))
        source = archive.context().locate(wholePath(source));
    transfer(archive, source);
    if (archive.isReading() && source.starts_with('/'))
        source = archive.context().locate(source).string();
}

void transfer(const Archive& archive, AttentionKind& kind) {
    transferChoice(archive, kind, {"enc", "dec", "cross"});
}

void transfer(const Archive& archive, Metric& metric) {
    transferChoice(archive, metric,
                   {"accuracy", "bleu", "chrf", "loss", "perplexity", "macro_f1", "mcc", "agreement", "kl",
                    "logit_difference", "accuracy_norm", "exact_match", "entity_f1", "pearson", "spearman",
                    "ndcg_at_10", "mrr_at_10", "cosine", "shift"});
}

void transfer(const Archive& archive, HeadLayout& layout) {
    constexpr int mostHeads = 10'000;
    std::map<AttentionKind, std::vector<int>> counts;
    for (const auto layer : layout.layers())
        counts[layer.kind].push_back(layout.headCount(layer));
    auto removed = layout.removedHeads();
    archive("counts", counts)("removed", removed);
    for (const auto& [kind, layers] : counts) {
        for (int index = 0; index < std::ssize(layers); ++index) {
            archive.require(layers[index] >= 0 && layers[index] <= mostHeads, "count each layer's heads");
            layout.addLayer({kind, index}, layers[index]);
        }
    }
    for (const auto head : removed)
        layout.remove(head);
}

void transfer(const Archive& archive, LayerId& layer) {
    auto name = layer.name();
    transfer(archive, name);
    const auto first = headNamed(name + ".0");
    archive.require(first && first->layer.kind != AttentionKind::Cross, "name a layer");
    layer = first ? first->layer : layer;
}

void transfer(const Archive& archive, Cut& cut) {
    archive("heads", cut.heads)("kept_units", cut.keptUnits)("removed_layers", cut.removedLayers);
    if (!archive.isReading() || archive.context().isStale)
        return;
    const auto& info = infoOf(archive.context().sets.front());
    for (const auto& [layer, units] : cut.keptUnits)
        archive.require(info.widths.contains(layer) &&
                            std::ranges::adjacent_find(units, std::greater_equal()) == units.end() &&
                            (units.empty() || (units.front() >= 0 && units.back() < info.widths.at(layer).units)),
                        "list units of the model, in order");
    for (const auto layer : cut.removedLayers)
        archive.require(layer.index > 0 && cut.keptUnits.contains(layer) && cut.keptUnits.at(layer).empty(),
                        "remove only layers without units");
}

void transfer(const Archive& archive, Ablation& ablation) {
    archive("kind", ablation.kind);
    if (!needsReference(ablation.kind))
        return;
    archive("reference", ablation.reference)("examples", ablation.examples)("seed", ablation.seed);
    archive.context().attachments->transferStandIns(archive.field("stand_ins"), ablation);
}

void transfer(const Archive& archive, AblationRequest& request) {
    archive("kind", request.kind)("examples", request.examples);
}

void transfer(const Archive& archive, Place& place) {
    auto spelling = place.spelling();
    transfer(archive, spelling);
    place = Place::parse(spelling);
}

void transfer(const Archive& archive, HeadMask& mask) {
    auto off = mask.offHeads();
    auto ablation = mask.ablation();
    auto weights = mask.weights();
    archive("off", off)("ablation", ablation);
    archive.context().attachments->transferWeights(archive.field("weights"), weights);
    auto places = mask.places();
    if (archive.isReading() ? archive.mayHave("places") : !places.empty())
        archive("places", places);
    for (const auto head : off)
        mask.setOffAt(head, places[head]);
    mask.setAblation(std::move(ablation));
    if (weights)
        mask.setWeights(std::move(*weights));
}

void transfer(const Archive& archive, DecodingOptions& decoding) {
    archive("beam", decoding.beam)("max_new_tokens", decoding.maxNewTokens);
    archive.require(decoding.beam > 0 && decoding.maxNewTokens > 0, "hold numbers from 1");
}

void transfer(const Archive& archive, DataRequest& request) {
    archive("data", request.data)("prefix", request.prefix);
    archive("source_lang", request.sourceLanguage)("target_lang", request.targetLanguage);
}

void transfer(const Archive& archive, OpenRequest& request) {
    auto& options = request.modelOptions;
    transferSource(archive.field("model"), request.model);
    transferSource(archive.field("tokenizer"), options.tokenizer);
    transferSource(archive.field("base"), options.base);
    archive("revision", options.revision)("source_lang", options.sourceLanguage)("target_lang", options.targetLanguage);
    archive("data", request.data)("prefix", request.prefix)("seed", request.seed)("max_length", request.maxLength);
    archive("tokenize", request.bleuTokenizer);
    if (archive.isAtLeast(2))
        archive("chat", request.chat.usesTemplate)("system", request.chat.system);
    transferChoice(archive.field("start_token"), request.startToken, {"as_tokenizer", "yes", "no"});
    // A study keeps the precision of its figures, on whatever device it is opened.
    auto precision = request.precision.value_or(Precision::Fp32);
    transferChoice(archive.field("precision"), precision, {"fp32", "bf16", "fp16", "int8"});
    request.precision = precision;
    archive.require(request.maxLength >= 0, "have a length from 0");
}

void transfer(const Archive& archive, Slice& slice) {
    archive("name", slice.name)("examples", slice.examples);
    archive.require(!slice.examples.empty() && slice.examples.front() >= 0 && std::ranges::is_sorted(slice.examples),
                    "list its examples in order");
}

void transfer(const Archive& archive, Estimate& estimate) {
    archive("metric", estimate.metric)("value", estimate.value)("baseline", estimate.baseline);
    archive("interval", estimate.interval)("p_value", estimate.pValue)("tail_p_value", estimate.tailPValue);
}

void transfer(const Archive& archive, Evaluation& evaluation) {
    archive("mask", evaluation.mask)("done", evaluation.done)("total", evaluation.total)("beam", evaluation.beam);
    archive("estimates", evaluation.estimates)("changed_outputs", evaluation.changedOutputs);
    archive("health", evaluation.health)("slices", evaluation.slices);
    archive("label_warning", evaluation.labelWarning)("better_labels", evaluation.betterLabels);
    if (archive.isAtLeast(2))
        archive("left_out", evaluation.leftOut);
    if (!evaluation.mask.places().empty())
        archive("place_warning", evaluation.placeWarning);
    archive.require(!evaluation.estimates.empty(), "have an estimate");
    archive.require(evaluation.done > 0 && evaluation.done <= evaluation.total, "be done on some of its examples");
}

void transfer(const Archive& archive, Headline& headline) {
    archive("sentence", headline.sentence)("verdict", headline.verdict)("brief", headline.brief);
    // It would outlive the stale results, as the origin of a mask.
    if (archive.context().isStale)
        headline = {};
}

void transfer(const Archive& archive, HeadScores& scores) {
    auto values = scores.values();
    transfer(archive, values);
    for (const auto& [head, value] : values)
        scores.set(head, value);
}

} // namespace headscope
