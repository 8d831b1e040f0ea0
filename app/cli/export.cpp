#include "app/cli/engine.h"
#include "app/cli/exporting.h"
#include "engine/api/exportchecks.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <ranges>

namespace headscope::cli {
namespace {

struct Settings {
    ExportRequest request;
    std::optional<std::string> origin;
    std::string maskName;
    bool isHeldOut = false;
};

/// What is exported, and what it is measured on.
struct Subject {
    WorkspaceHandle set;
    ExportRequest request;
};

void checkSettings(const Arguments& arguments, const Settings& settings) {
    if (arguments.study.empty() && arguments.open.model.empty())
        throw InputError("--model is required, unless a study names the model (--study).");
    if (arguments.study.empty() && !settings.maskName.empty())
        throw InputError("--mask names a mask of a study. Name that (--study).");
    const std::set<std::string> withStudy{"--study",  "--mask",    "--out",    "--format",  "--keep-type",
                                          "--origin", "--metrics", "--device", "--threads", "--json"};
    for (const auto& [option, values] : arguments.given)
        if (!arguments.study.empty() && !withStudy.contains(option))
            throw InputError("The study has the model, the mask and the data. Leave out ", option, ".");
    for (const char* option : {"--held-out", "--metrics", "--ref"})
        if (arguments.study.empty() && arguments.open.data.path.empty() && arguments.given.contains(option))
            throw InputError(option, " belongs to the data on which the export is measured. Name it (--data).");
}

Subject fromOptions(Engine& engine, const Arguments& arguments, const Settings& settings) {
    auto uncached = arguments;
    // The export shares no stream with the original model.
    uncached.open.cacheBytes = 0;
    const auto set = engine.open(uncached);
    if (!arguments.off && infoOf(set).layout.removedHeads().empty())
        throw InputError("--off is required, unless heads were cut out of the model before. Name the heads to remove.");
    const auto mask = engine.mask(arguments, set);
    const MaskOrigin origin{.description = "Named on the command line.",
                            .lookedAt = settings.isHeldOut ? TextSet() : textsOf(infoOf(set))};
    auto request = exportRequestFor(mask, origin, set, engine.referenceTexts());
    if (settings.isHeldOut && request.dataChoseMask)
        throw InputError("--data is not held out if the means are taken from it. Name other data for them ",
                         "(--reference-data), or leave out --held-out.");
    request.metrics = arguments.metrics;
    request.decoding = arguments.decoding;
    return {set, request};
}

/// The named masks and then the history, the latest first.
std::vector<const NamedMask*> masksOf(const Study& study) {
    std::vector<const NamedMask*> masks;
    for (const auto* list : {&study.namedMasks, &study.history})
        for (const auto& named : *list | std::views::reverse)
            if (!named.mask.isEmpty())
                masks.push_back(&named);
    return masks;
}

const NamedMask& chosenMask(const Study& study, const std::string& name) {
    constexpr std::size_t mostListed = 12;
    const auto masks = masksOf(study);
    if (masks.empty())
        throw InputError("No mask of the study has a head off, so there is nothing to export.");
    const auto& current = study.history.at(study.currentEdit);
    // A later command may have moved on from a pruning, to its bare heads or to no mask.
    const bool isInDoubt = current.mask.isEmpty() || std::ranges::any_of(masks, [&current](const NamedMask* other) {
                               return other->mask.weights() && other->mask.withOriginalWeights() == current.mask;
                           });
    if (name.empty() && !isInDoubt)
        return current;
    std::vector<std::string> names;
    for (const auto* named : masks) {
        if (!name.empty() && named->name == name)
            return *named;
        if (names.size() < mostListed)
            names.push_back(concat('"', excerpt(named->name), '"', named->mask.weights() ? " (own weights)" : ""));
    }
    throw InputError(!name.empty()            ? concat("The study has no mask called '", excerpt(name), "'.")
                     : current.mask.isEmpty() ? "The study's current mask has no head off."
                                              : "The study has its current heads with other weights too.",
                     " Choose one with --mask: ", join(names, ", "));
}

Subject fromStudy(Engine& engine, const Arguments& arguments, const Settings& settings) {
    const auto study = engine.openStudy(arguments);
    const auto& [name, mask, known] = chosenMask(study, settings.maskName);
    const auto origin = originAsEdited(known.get(), mask, infoOf(study.sets.front()));
    const auto set = setToMeasure(study.sets, mask, origin);
    TextSet reference;
    for (const auto& saved : study.references)
        if (saved.ablation == mask.ablation())
            reference = saved.set ? textsOf(infoOf(saved.set)) : TextSet{.files = {saved.file}};
    auto request = exportRequestFor(mask, origin, set, reference);
    request.metrics = arguments.metrics;
    if (request.metrics.empty() && std::ranges::count(infoOf(set).availableMetrics(), study.metric) > 0)
        request.metrics = infoOf(set).metricsAlongWith(study.metric);
    request.decoding = study.decoding;
    for (const auto& timed : study.results.speeds)
        if (timed.off == mask.offHeads())
            request.speed = timed.speed;
    printWarning(infoOf(set).oneClassWarning);
    return {set, request};
}

Report run(const Arguments& arguments, const Settings& settings) {
    checkSettings(arguments, settings);
    requireExportFolder(settings.request.folder);
    Engine engine(arguments, Engine::Labels::LeaveToCommand);
    auto [set, request] = (arguments.study.empty() ? fromOptions : fromStudy)(engine, arguments, settings);
    request.origin = settings.origin.value_or(request.origin);
    request = placedAs(settings.request, request);
    auto report =
        describeExport(engine.run<ExportReport>(&Session::exportCheckpoint, set, request), request, infoOf(set));
    leadWith(report, request.headline);
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference(false);
    options.path("--study", options.arguments().study, "Export this study's current mask, with its weights");
    options.text("--mask", settings->maskName, "Or the mask of this name, in its list or its history");
    declareExportOptions(options, settings->request);
    options.require("--out");
    options.text("--origin", settings->origin, "For the model card: how the heads were chosen");
    options.data(false);
    options.flag("--held-out", settings->isHeldOut, "--data had no part in choosing the heads");
    options.decoding();
    options.metrics("--metrics", "Measure the export on --data in these");
    options.bleuTokenizer();
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command exportCommand() {
    return {"export", "Write a checkpoint without some heads, with a model card",
            "--model my-classifier --off \"enc.2.*,enc.5.7\" --out pruned --format compact \\\n"
            "    --data test.tsv --held-out",
            declare};
}

} // namespace headscope::cli
