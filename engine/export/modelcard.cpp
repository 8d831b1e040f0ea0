#include "engine/export/modelcard.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/version.h"
#include "engine/core/wording.h"
#include "engine/export/exporttext.h"
#include "engine/export/loadingtext.h"
#include "engine/export/markup.h"
#include "engine/export/provenance.h"
#include "engine/export/qualitytext.h"

#include <iomanip>

namespace headscope {
namespace {

bool isAdapted(const CardFacts& facts) {
    return !facts.checkpoint.adapter.empty();
}

std::string frontMatter(const CardFacts& facts) {
    std::string yaml = "---\n";
    for (const auto& [key, values] : licenceMetadata(facts.checkpoint))
        yaml += concat(key, ": ", yamlValue(values), '\n');
    std::vector<std::string> hubIds;
    for (const auto& folder : {facts.checkpoint.folder, facts.checkpoint.adapter})
        if (const auto source = publicNameOf(folder); !source.commit.empty())
            hubIds.push_back(source.name);
    if (!hubIds.empty())
        yaml += concat("base_model: ", yamlValue(hubIds), '\n');
    // With this key, the Hub offers a plain from_pretrained().
    if (facts.request.format == ExportFormat::Compatible || facts.request.format == ExportFormat::Stock)
        yaml += "library_name: transformers\n";
    return yaml + "tags: [headscope, pruned]\n---\n";
}

std::string describeFolder(const fs::path& folder) {
    const auto [name, commit] = publicNameOf(folder);
    if (commit.empty())
        return markdownText(name) + " (a local folder)";
    return concat(markdownText(name), " (on the Hub, commit ", markdownText(commit), ')');
}

std::string describeSource(const Checkpoint& checkpoint) {
    if (checkpoint.adapter.empty())
        return describeFolder(checkpoint.folder);
    return concat(describeFolder(checkpoint.folder), ", merged with the adapter ", describeFolder(checkpoint.adapter));
}

std::string describeWeights(const CardFacts& facts) {
    const auto& mask = facts.request.mask;
    if (const auto& weights = mask.weights())
        return concat(
            weights->isTrained ? "Changed: " : "Output projections changed: ", markdownText(weights->description), ". ",
            facts.request.isInt8      ? "They are rounded to int8."
            : facts.check.fromRounded ? "They are rounded to the source's type."
                                      : "They are stored without rounding.");
    if (mask.count() > 0 && mask.ablation().kind == AblationKind::Mean)
        return "The source's, but for the output biases that took the means.";
    return "The source's. Nothing was refitted or trained in this export.";
}

std::string describeAblation(const HeadMask& mask) {
    if (mask.ablation().kind == AblationKind::Zero)
        return "Zero: the removed heads add nothing.";
    return concat("The removed heads' ", markdownText(mask.ablation().description()),
                  " is added to each attention's output bias.");
}

/// What a reader must know before anything else.
std::string lead(const CardFacts& facts) {
    std::string text;
    if (const auto& sentence = facts.request.headline.sentence; !sentence.empty())
        text +=
            concat("**", markdownText(sentence), "**",
                   facts.check.fromRounded || facts.request.isInt8 ? " That is before the weights were rounded." : "",
                   facts.request.format == ExportFormat::Compatible && facts.request.speed
                       ? " These files keep the original shapes, and so gain no speed."
                       : "",
                   "\n\n");
    if (!facts.evaluation)
        return text;
    for (const auto& warning : {facts.info.oneClassWarning, facts.evaluation->labelWarning})
        if (!warning.empty())
            text += concat("**Warning: ", markdownText(warning), "**\n\n");
    return text;
}

std::string summary(const CardFacts& facts) {
    const auto& request = facts.request;
    const auto& layout = facts.info.layout;
    const auto gone = std::ssize(layout.removedHeads());
    auto text =
        concat("\n# ", markdownText(publicNameOf(facts.info.folder).name), ", pruned\n\n", lead(facts), "A ",
               facts.info.family, " model for ", facts.info.task->name, " without ",
               gone + facts.silent.count() + request.mask.count(), " of its ", gone + std::ssize(layout.heads()),
               " attention heads, exported by Headscope ", releaseNumber(), ".\n\n- **Source:** ",
               describeSource(facts.checkpoint), "\n- **Format:** ", describeFormat(facts), "\n- **Choice of heads:** ",
               request.origin.empty() ? "Not recorded." : markdownText(request.origin));
    const auto cut = request.mask.cut();
    if (const auto widths = widthsAfter(cut, facts.info.widths); isAnyNarrowed(widths))
        text += concat("\n- **Feed-forward units left:** `", spellWidths(widths), '`');
    if (!cut.removedLayers.empty())
        text += concat("\n- **Layers removed:** `", spellLayers(cut.removedLayers),
                       "`. Later ones move up in these files.");
    if (request.mask.count() > 0)
        text += "\n- **Ablation:** " + describeAblation(request.mask);
    text += "\n- **Weights:** " + describeWeights(facts);
    if (licenceMetadata(facts.checkpoint).empty())
        text += "\n- **Licence:** No card of the source stated one at the time of export. Look up its terms before you "
                "share this model.";
    return text + '\n';
}

std::string percentOf(std::int64_t part, std::int64_t whole) {
    return concat(std::fixed, std::setprecision(1), 100 * static_cast<double>(part) / static_cast<double>(whole), '%');
}

std::string withSeparators(std::int64_t count) {
    auto digits = std::to_string(count);
    for (auto end = digits.size(); end > 3; end -= 3)
        digits.insert(end - 3, 1, ',');
    return digits;
}

std::string describeSpeed(const CardFacts& facts) {
    const auto& speed = facts.speed ? facts.speed : facts.request.speed;
    if (!speed)
        return "Speed was not measured; `headscope-cli bench` does that on your hardware.\n";
    const bool isThisModel = facts.speed || facts.request.format == ExportFormat::Compact;
    return concat(isThisModel ? "In Headscope this model ran at " : "A compact export of these heads would run at ",
                  std::fixed, std::setprecision(2), speed->speedUp, " times the source's speed",
                  facts.request.isInt8 ? concat(" (int8 against ", precisionName(facts.info.precision), ')') : "",
                  ", in paired runs on batches of ", speed->batchSize, " at ", speed->length,
                  " tokens. Other runtimes and machines will differ.\n");
}

std::string size(const CardFacts& facts) {
    return concat("\n## Size\n\n| | This model | Source | Share |\n|---|--:|--:|--:|\n| Parameters | ",
                  withSeparators(facts.parameters), " | ", withSeparators(facts.info.parameters), " | ",
                  percentOf(facts.parameters, facts.info.parameters), " |\n| Stored weights | ",
                  spellBytes(facts.tensorBytes), " | ", spellBytes(facts.sourceTensorBytes), " | ",
                  percentOf(facts.tensorBytes, facts.sourceTensorBytes), " |\n\n",
                  isAdapted(facts) ? "The tensors that the adapter changed are stored in fp32. " : "",
                  describeSpeed(facts));
}

std::string reloadCheck(const ReloadCheck& check, ExportFormat format) {
    const auto text = concat("\n## Reload check\n\nHeadscope reloaded ",
                             isConverted(format) ? "the checkpoint from which this was converted" : "these files",
                             " and ran random tokens through ", isConverted(format) ? "it" : "them", " in ",
                             precisionName(check.precision), ". The logits are within ", std::setprecision(2),
                             check.fromRounded.value_or(check.fromMasked), " of the masked model's");
    if (!check.fromRounded)
        return text + ".\n";
    return concat(text, " with its changed weights rounded alike. The rounding itself moves them by up to ",
                  std::setprecision(2), check.fromMasked, ".\n");
}

std::string removedHeads(const CardFacts& facts) {
    const auto& layout = facts.info.layout;
    HeadLayout whole;
    for (const auto layer : layout.layers())
        whole.addLayer(layer, layout.headCount(layer));
    HeadMask gone;
    for (const auto head : layout.removedHeads())
        gone.setOff(head);

    std::string text = "\n## Removed heads\n\nNames are kind.layer.head, counted from zero in the unpruned model.\n";
    const auto add = [&](const char* title, const HeadMask& heads) {
        if (heads.count() > 0)
            text +=
                concat('\n', title, " (", heads.count(), "): `", replaceAll(heads.spelling(whole), ",", ", "), "`\n");
    };
    add("In this export", facts.request.mask);
    add("Cut out of the source already", gone);
    add("Zero in the source already, and left in place", facts.silent);
    return facts.request.mask.count() > 0 ? text : text + "\nThis export removed none.\n";
}

} // namespace

std::string spellModelCard(const CardFacts& facts) {
    return frontMatter(facts) + summary(facts) + describeLoading(facts) + "\n## Quality\n\n" +
           describeQuality(facts.evaluation, facts.request, facts.info) + size(facts) +
           reloadCheck(facts.check, facts.request.format) + removedHeads(facts);
}

} // namespace headscope
