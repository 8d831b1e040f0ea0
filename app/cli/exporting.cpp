#include "app/cli/exporting.h"

#include "app/cli/messages.h"
#include "engine/export/exporttext.h"

#include <fmt/format.h>

namespace headscope::cli {

void declareExportFormat(Fields& fields, ExportRequest& options) {
    fields.choice("--format", options.format, exportFormats, exportFormatName,
                  "compatible loads in stock Transformers, and is no smaller or faster; compact cuts the heads out, "
                  "and loads with its load_pruned.py");
    fields.flag("--keep-type", options.keepsSourceType,
                "Round changed weights to the source's fp16 or bf16 (default: store them in fp32)");
}

Field& declareExportFolder(Fields& fields, ExportRequest& options) {
    return fields.path("--out", options.folder, "A new folder for the checkpoint", Field::Kind::Folder);
}

Report exportAs(const ExportRequest& options, Engine& engine, const WorkspaceHandle& set, ExportRequest request) {
    request.folder = options.folder;
    request.format = options.format;
    request.keepsSourceType = options.keepsSourceType;
    request.measures = true;
    const auto report = engine.call<ExportReport>(&Session::exportCheckpoint, set, request);
    const auto& info = infoOf(set);
    Report answer{{{"folder", report.folder.string()},
                   {"format", exportFormatName(report.format)},
                   {"heads_off", request.mask.count()},
                   {"ablation", toJson(request.mask.ablation())},
                   {"parameters", report.parameters},
                   {"source_parameters", info.parameters},
                   {"bytes", report.bytes},
                   {"source_bytes", info.bytes},
                   {"max_logit_difference", report.maxLogitDifference}}};
    answer.text = fmt::format("Wrote {} (heads off: {}), with a model card in README.md.\n"
                              "It has {} parameters in {}; the source has {} in {}.\n"
                              "Reloaded, its logits are within {:.2g} of the masked model's.\n{}\n",
                              report.folder.string(), request.mask.count(), report.parameters, spellBytes(report.bytes),
                              info.parameters, spellBytes(info.bytes), report.maxLogitDifference,
                              report.format == ExportFormat::Compact
                                  ? "It loads in Headscope, and in Transformers 5 with the load_pruned.py in it."
                                  : "It loads in stock Transformers, and is no smaller or faster than the original.");
    if (const auto& evaluation = report.evaluation) {
        printWarning(evaluation->labelWarning);
        answer.json["examples"] = evaluation->total;
        answer.json["held_out"] = !request.dataChoseMask;
        addEstimates(answer.json, evaluation->estimates, true);
        answer.text += fmt::format("\nThe reloaded export on {} examples, {}:\n{}", evaluation->total,
                                   request.dataChoseMask ? "which are not held out" : "held out",
                                   toText({"", EstimateRows::byMetric(evaluation->estimates, evaluation->total)}));
    }
    return answer;
}

} // namespace headscope::cli
