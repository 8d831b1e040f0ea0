#include "app/cli/exporting.h"
#include "engine/analyses/prune/prune.h"
#include "engine/api/exportchecks.h"

namespace headscope::cli {
namespace {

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

bool wasFoundForSpeed(const Study& study, const HeadMask& mask) {
    return std::ranges::any_of(study.all<PruneAnalysis>(), [&mask](const PruneAnalysis* pruning) {
        return pruning->curve.plan.request.searchesShapes() &&
               std::ranges::count(pruning->curve.points, mask, &CurvePoint::mask) > 0;
    });
}

class ExportCommand : public Command {
public:
    void fields(Fields& fields) override {
        arguments.declare(fields, {.model = Needs::Use::Optional, .data = Needs::Use::Optional, .decoding = true});
        fields.path("--study", arguments.study, "Export this study's current mask, with its weights");
        fields.text("--mask", m_maskName, "Or the mask of this name, in its list or its history");
        declareExportFolder(fields, m_options).required();
        declareExportFormat(fields, m_options);
        fields.text("--origin", m_origin, "For the model card: how the heads were chosen");
        fields.flag("--held-out", m_isHeldOut, "--data had no part in choosing the heads");
        fields.metrics("--metrics", m_options.metrics, "Measure the export on --data in these");
    }

    Report run() override {
        checkOptions();
        requireExportFolder(m_options.folder);
        Engine engine(arguments, Engine::Labels::LeaveToCommand);
        auto [set, request] = isFromStudy() ? fromStudy(engine) : fromOptions(engine);
        request.origin = m_origin.value_or(request.origin);
        if (!m_options.metrics.empty())
            request.metrics = m_options.metrics;
        chooseFormat(m_options, arguments, set, request.mask, m_isForSpeed);
        auto report = exportAs(m_options, engine, set, request);
        leadWith(report, request.headline);
        return report;
    }

private:
    bool isFromStudy() const { return arguments.held ? arguments.given.contains("--mask") : !arguments.study.empty(); }

    void checkOptions() const {
        if (isFromStudy())
            return arguments.allowOnly({"--study", "--mask", "--out", "--format", "--int8", "--keep-type", "--origin",
                                        "--metrics", "--device"},
                                       "The study has the model, the mask and the data");
        if (arguments.open.model.empty())
            throw InputError("--model is required, unless a study names the model (--study).");
        if (!m_maskName.empty())
            throw InputError("--mask names a mask of a study. Name that (--study).");
        for (const char* option : {"--held-out", "--metrics", "--ref"})
            if (arguments.open.data.path.empty() && arguments.given.contains(option))
                throw InputError(option, " belongs to the data on which the export is measured. Name it (--data).");
    }

    std::pair<WorkspaceHandle, ExportRequest> fromOptions(Engine& engine) {
        // The export shares no stream with the original model.
        arguments.open.cacheBytes = 0;
        const auto subject = engine.openSubject(false);
        const bool isCut = !subject.info().layout.removedHeads().empty() || isAnyNarrowed(subject.info().widths);
        if (!arguments.off && !isCut && !isConverted(m_options.format))
            throw InputError(
                "--off is required, unless heads were cut out of the model before. Name the heads to remove.");
        const auto mask = engine.withAblation(subject);
        const MaskOrigin origin{.description = arguments.off ? "Named on the command line."
                                                             : "None in this export, which changes only the format.",
                                .lookedAt = m_isHeldOut ? TextSet() : textsOf(subject.info())};
        auto request = exportRequestFor(mask, origin, subject.set, engine.study().referenceTexts(mask.ablation()));
        if (m_isHeldOut && request.dataChoseMask)
            throw InputError("--data is not held out if the means are taken from it. Name other data for them "
                             "(--reference-data), or leave out --held-out.");
        request.decoding = arguments.decoding;
        return {subject.set, request};
    }

    std::pair<WorkspaceHandle, ExportRequest> fromStudy(Engine& engine) {
        const auto study = engine.openStudy();
        if (!study.staleness.empty())
            throw InputError(arguments.study.string(), " is stale. ", join(study.staleness, " "),
                             " Recompute it in the window.");
        auto chosen = exportOf(study, chosenMask(study, m_maskName));
        console().warn(infoOf(chosen.first).oneClassWarning);
        m_isForSpeed = wasFoundForSpeed(study, chosen.second.mask);
        return chosen;
    }

    ExportRequest m_options;
    std::optional<std::string> m_origin;
    std::string m_maskName;
    bool m_isHeldOut = false;
    bool m_isForSpeed = false;
};

} // namespace

CommandEntry exportCommand() {
    return {{"export", "Write a model without some heads, or in another format, with a model card",
             "--model my-classifier --off \"enc.2.*,enc.5.7\" --out pruned --format compact \\\n"
             "    --data test.tsv --held-out"},
            {std::make_shared<ExportCommand>()}};
}

} // namespace headscope::cli
