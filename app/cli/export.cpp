#include "app/cli/engine.h"
#include "app/cli/exporting.h"
#include "engine/core/errors.h"

namespace headscope::cli {
namespace {

struct Settings {
    ExportRequest request{.origin = "Named on the command line."};
    bool isHeldOut = false;
};

void checkSettings(const Arguments& arguments, const Settings& settings) {
    for (const char* option : {"--held-out", "--metrics", "--ref"})
        if (arguments.open.data.path.empty() && arguments.given.contains(option))
            throw InputError(option, " belongs to the data on which the export is measured. Name it (--data).");
    const auto& reference = arguments.reference.path;
    if (settings.isHeldOut && arguments.ablation.kind == AblationKind::Mean &&
        (reference.empty() || isSameFile(reference, arguments.open.data.path)))
        throw InputError("--data is not held out if the means are taken from it. Name other data for them ",
                         "(--reference-data), or leave out --held-out.");
}

Report run(const Arguments& arguments, const Settings& settings) {
    checkSettings(arguments, settings);
    auto request = settings.request;
    prepareExportFolder(request.folder);
    Engine engine(arguments);
    auto uncached = arguments;
    // The export shares no stream with the original model.
    uncached.open.cacheBytes = 0;
    const auto workspace = engine.open(uncached);
    if (!arguments.off && infoOf(workspace).layout.removedHeads().empty())
        throw InputError("--off is required, unless heads were cut out of the model before. Name the heads to remove.");
    request.mask = engine.mask(arguments, workspace);
    request.measures = !arguments.open.data.path.empty();
    request.dataChoseMask = !settings.isHeldOut;
    request.metrics = arguments.metrics;
    request.decoding = arguments.decoding;
    return describeExport(engine.run<ExportReport>(&Session::exportCheckpoint, workspace, request), request,
                          infoOf(workspace));
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    declareExportOptions(options, settings->request, false);
    options.require("--out");
    options.text("--origin", settings->request.origin, "For the model card: how the heads were chosen");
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
