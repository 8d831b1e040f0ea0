#include "app/cli/commands.h"
#include "app/cli/engine.h"

#include <fmt/core.h>

namespace headscope::cli {

Report runExport(const Arguments& arguments) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto mask = arguments.mask(infoOf(workspace).layout);
    const auto report =
        engine.run<ExportReport>(&Session::exportCheckpoint, workspace, ExportRequest{mask, arguments.output});
    return {{{"folder", report.folder.string()},
             {"format", "compatible"},
             {"heads_off", mask.count()},
             {"parameters", report.parameters},
             {"bytes", report.bytes},
             {"max_logit_difference", report.maxLogitDifference}},
            fmt::format("Wrote {} ({} parameters, {:.1f} MB; heads off: {}).\n"
                        "Reloaded, its logits are within {:.1g} of the masked model's.\n"
                        "It loads in stock Transformers, and is no smaller or faster than the original.\n",
                        report.folder.string(), report.parameters, static_cast<double>(report.bytes) / 1e6,
                        mask.count(), report.maxLogitDifference)};
}

} // namespace headscope::cli
