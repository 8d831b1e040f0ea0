#include "app/cli/exporting.h"

#include "engine/api/exportchecks.h"
#include "engine/export/exporttext.h"

#include <fmt/format.h>

namespace headscope::cli {

void declareExportFormat(Fields& fields, ExportRequest& options) {
    fields.choice(
        "--format", options.format, exportFormats, exportFormatName,
        "stock is smaller and loads with a plain from_pretrained(); compact holds any shape, and loads with "
        "trust_remote_code=True; onnx is for ONNX Runtime and gguf for llama.cpp; compatible only zeroes what "
        "went, and is no faster. After a search for speed the default is stock or compact");
    fields.flag("--int8", options.isInt8, "Write an ONNX model's products in int8");
    fields.flag("--keep-type", options.keepsSourceType,
                "Round changed weights to the source's fp16 or bf16 (default: store them in fp32)");
}

Field& declareExportFolder(Fields& fields, ExportRequest& options) {
    return fields.path("--out", options.folder, "A new folder for the checkpoint", Field::Kind::Folder);
}

void chooseFormat(ExportRequest& options, const Arguments& arguments, const WorkspaceHandle& set, const HeadMask& mask,
                  bool isForSpeed) {
    if (!arguments.given.contains("--format") && (isForSpeed || mask.isShrunken() || isAnyNarrowed(infoOf(set).widths)))
        options.format = fastFormatFor(set, mask);
}

Report exportAs(const ExportRequest& options, Engine& engine, const WorkspaceHandle& set, ExportRequest request) {
    request.folder = options.folder;
    request.format = options.format;
    request.keepsSourceType = options.keepsSourceType;
    request.isInt8 = options.isInt8;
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
    answer.text =
        fmt::format("Wrote {} (heads off: {}), with a model card in README.md.\n"
                    "It has {} parameters in {}; the source has {} in {}.\n"
                    "Reloaded, its logits are within {:.2g} of the masked model's.\n{}\n",
                    report.folder.string(), request.mask.count(), report.parameters, spellBytes(report.bytes),
                    info.parameters, spellBytes(info.bytes), report.maxLogitDifference, whatLoads(report.format));
    if (const auto& speed = report.speed) {
        answer.json["timing"] = {{"batch", speed->batchSize}, {"length", speed->length}, {"speed_up", speed->speedUp}};
        answer.text +=
            fmt::format("In Headscope it runs at {:.2f} times the source's speed, on batches of {} at {} tokens.\n",
                        speed->speedUp, speed->batchSize, speed->length);
    }
    if (const auto& evaluation = report.evaluation) {
        engine.console().warn(evaluation->labelWarning);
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
