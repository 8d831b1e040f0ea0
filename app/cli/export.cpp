#include "app/cli/engine.h"
#include "app/cli/figures.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Report run(const Arguments& arguments, const std::filesystem::path& folder) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto mask = engine.mask(arguments, workspace);
    const auto report = engine.run<ExportReport>(&Session::exportCheckpoint, workspace, ExportRequest{mask, folder});
    return {{{"folder", report.folder.string()},
             {"format", "compatible"},
             {"heads_off", mask.count()},
             {"ablation", toJson(mask.ablation())},
             {"parameters", report.parameters},
             {"bytes", report.bytes},
             {"max_logit_difference", report.maxLogitDifference}},
            fmt::format("Wrote {} ({} parameters, {:.1f} MB; heads off: {}).\n"
                        "Reloaded, its logits are within {:.1g} of the masked model's.\n"
                        "It loads in stock Transformers, and is no smaller or faster than the original.\n",
                        report.folder.string(), report.parameters, static_cast<double>(report.bytes) / 1e6,
                        mask.count(), report.maxLogitDifference)};
}

Action declare(Options& options) {
    const auto folder = std::make_shared<std::filesystem::path>();
    options.inference();
    options.require("--off");
    options.path("--out", *folder, "A new folder for the checkpoint");
    options.require("--out");
    options.choice(
        "--format", {"compatible"}, [](std::size_t) {}, "Original shapes, with the heads' output weights zeroed");
    return [folder](const Arguments& arguments) { return run(arguments, *folder); };
}

} // namespace

Command exportCommand() {
    return {"export", "Write a checkpoint with heads switched off for good",
            "--model my-classifier --off \"enc.2.*,enc.5.7\" --out pruned", declare};
}

} // namespace headscope::cli
