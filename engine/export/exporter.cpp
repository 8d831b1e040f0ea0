#include "engine/export/exporter.h"

#include "engine/core/errors.h"
#include "engine/export/checkpointplan.h"
#include "engine/export/checkpointwriter.h"
#include "engine/export/gguf/ggufmodel.h"
#include "engine/export/loadingtext.h"
#include "engine/export/measurement.h"
#include "engine/export/modelcard.h"
#include "engine/export/onnx/onnxmodel.h"
#include "engine/hub/embedderfiles.h"
#include "engine/hub/manifestname.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// For the headers, the config and the card.
constexpr std::int64_t spareBytes = 1'000'000;

void requireMemory(const CheckpointPlan& plan) {
    const auto& model = plan.variant().model();
    const auto needed = plan.parameters() * static_cast<std::int64_t>(at::elementSize(model.streamType));
    if (const auto free = freeMemoryOn(model.device().str()); needed > free)
        throw InputError("An export is checked by loading it beside the open model. That needs ", needed / 1'000'000,
                         " MB more of memory, and ", free / 1'000'000, " MB is free. Close other programs.");
}

/// Throws InputError, before anything is written, for a metric that the data cannot give.
void settleMeasurement(ExportRequest& request, const Workspace& workspace) {
    request.measures = request.measures && !workspace.corpus().empty();
    if (!request.measures)
        return;
    if (request.metrics.empty())
        request.metrics = workspace.info().metricsAlongWith(workspace.info().usualMetrics().front());
    runOptionsFor(request.metrics, request.decoding, workspace);
}

std::shared_ptr<Workspace> heldOutPartOf(const std::shared_ptr<Workspace>& set, const TextSet& used, Pace pace) {
    const auto overlap = overlapOf(set->info(), used);
    if (overlap.leftOut() == 0)
        return set;
    std::vector<int> positions;
    for (int position = 0; position < std::ssize(set->corpus()); ++position)
        if (!overlap.isShared[set->corpus()[position].index])
            positions.push_back(position);
    return std::make_shared<Workspace>(*set, set->model(), positions, pace);
}

template <typename Write>
void explainingFailure(Write write) {
    try {
        write();
    } catch (const InputError& error) {
        throw InputError("Nothing was exported. ", error.what(),
                         " If the disk is full, free some space or choose another folder.");
    }
}

std::shared_ptr<const Model> reload(const fs::path& folder, const Model& source, const ExportRequest& request,
                                    const ExportContext& context) {
    // It is measured in the precision in which it will run.
    const auto precision = request.format != ExportFormat::Onnx ? source.precision
                           : request.isInt8                     ? Precision::Int8
                                                                : Precision::Fp32;
    auto model =
        loadModel({folder, folder}, source.device().str(), precision, context.cancellation, [&](const Progress& step) {
            context.progress({"Reloading the export to check it", step.done, step.total});
        });
    // The target language is the user's choice, and not the checkpoint's.
    model->generation.forcedFirst = source.generation.forcedFirst;
    return model;
}

/// Those that an earlier compatible export zeroed, and that are still there and still zero.
HeadMask stillSilentHeads(const Model& source, const Variant& variant, const HeadMask& mask) {
    const auto before = silentHeads(source);
    const auto now = variant.overrides() ? silentHeads(variant.model()) : before;
    HeadMask silent;
    for (const auto head : before.offHeads())
        silent.setOff(head, now.isOff(head) && !mask.isOff(head));
    return silent;
}

/// The converted file takes the place of the checkpoint's own. Returns its size.
std::int64_t convert(const Model& reloaded, const Workspace& workspace, ExportFormat format,
                     const ExportContext& context) {
    const auto& folder = reloaded.checkpoint.folder;
    context.progress({"Converting the export", 0, 1});
    std::vector<fs::path> replaced{manifestFileName};
    std::ranges::copy(TensorStore(folder).fileNames(), std::back_inserter(replaced));
    replaced.emplace_back(TensorStore::indexFileName);
    if (format == ExportFormat::Gguf)
        for (const auto& file : companionFiles(reloaded.checkpoint))
            replaced.push_back(file.filename());
    // ONNX keeps the config for its labels, and the tokenizer.
    std::ranges::copy(format == ExportFormat::Gguf ? std::vector<fs::path>{"config.json", chatTemplatesFolder}
                                                   : embedderFiles(folder),
                      std::back_inserter(replaced));
    const auto bytes = format == ExportFormat::Onnx
                           ? writeOnnx(reloaded, folder / "model.onnx", context.cancellation)
                           : writeGguf(reloaded, workspace.encoder(), folder / "model.gguf", context.cancellation);
    for (const auto& name : replaced)
        fs::remove_all(folder / *name.begin());
    return bytes;
}

/// A conversion holds its checkpoint beside it for a while.
std::int64_t roomFor(const CheckpointPlan& plan, const ExportRequest& request) {
    return plan.folderBytes() + (isConverted(request.format) ? plan.parameters() * std::int64_t{sizeof(float)} : 0) +
           spareBytes;
}

std::int64_t bytesIn(const fs::path& folder) {
    std::int64_t bytes = 0;
    for (const auto& file : fs::recursive_directory_iterator(folder))
        bytes += file.is_directory() ? 0 : static_cast<std::int64_t>(file.file_size());
    return bytes;
}

} // namespace

void requireFormatFits(const Workspace& workspace, const ExportRequest& request) {
    const auto& model = *workspace.model();
    if (request.isInt8 && request.format != ExportFormat::Onnx)
        throw InputError("Only ONNX is written in int8. A GGUF file is quantised by llama-quantize.");
    if (request.isInt8 && !model.device().is_cpu())
        throw InputError("An export in int8 is checked and measured on the CPU. Open the model there.");
    if (request.format == ExportFormat::Onnx)
        requireOnnxCanHold(model.architecture);
    if (request.format == ExportFormat::Gguf)
        requireGgufCanHold(model.architecture, workspace.encoder());
}

std::int64_t bytesOfExport(const Workspace& workspace, const ExportRequest& request) {
    requireFormatFits(workspace, request);
    const CheckpointPlan plan(workspace.model(), request);
    if (request.format != ExportFormat::Onnx)
        return plan.folderBytes();
    const auto& architecture = workspace.model()->architecture;
    auto bytes = plan.folderBytes() - plan.tensorBytes() + plan.parameters() * std::int64_t{sizeof(float)};
    if (!request.isInt8)
        return bytes;
    const auto isInLayer = [&](const std::string& name) {
        return std::ranges::any_of(plan.shape().widths, [&](const auto& entry) {
            return name.starts_with(architecture.prefixOf(entry.first));
        });
    };
    for (const auto& shard : plan.shards())
        for (const auto& tensor : shard)
            if (tensor.shape.size() == 2 && isInLayer(architecture.canonicalName(tensor.name)))
                bytes -= 3 * c10::multiply_integers(tensor.shape);
    return bytes;
}

void requireRoomToExport(const Workspace& workspace, const ExportRequest& request) {
    const CheckpointPlan plan(workspace.model(), request);
    requireMemory(plan);
    StagedFolder(request.folder, workspace.model()->checkpoint.folder).requireRoom(roomFor(plan, request));
}

ExportReport exportCheckpoint(const std::shared_ptr<Workspace>& workspace, ExportRequest request,
                              const ExportContext& context) {
    const auto& source = *workspace->model();
    requireFormatFits(*workspace, request);
    const CheckpointPlan plan(workspace->model(), request);
    settleMeasurement(request, *workspace);
    requireMemory(plan);
    StagedFolder folder(request.folder, source.checkpoint.folder);
    folder.requireRoom(roomFor(plan, request));
    const auto& staged = folder.stagingPath();
    explainingFailure([&] { writeCheckpoint(plan, staged, context.cancellation, context.progress); });

    const auto reloaded = reload(staged, source, request, context);
    const auto check = checkReloaded(reloaded, plan, context.cancellation);
    ExportReport report{{}, reloaded->parameterCount, 0, check.fromMasked, request.format};
    report.headline = request.headline;
    if (request.measures)
        report.evaluation =
            measureExport(heldOutPartOf(workspace, request.leftOut, context.pace), reloaded, request, context);
    if (request.measures && request.format != ExportFormat::Compatible)
        report.speed = timeExport(workspace, *reloaded, request, context);
    auto tensorBytes = plan.tensorBytes();
    if (isConverted(request.format))
        tensorBytes = convert(*reloaded, *workspace, request.format, context);

    const CardFacts facts{.request = request,
                          .info = workspace->info(),
                          .checkpoint = source.checkpoint,
                          .silent = stillSilentHeads(source, plan.variant(), request.mask),
                          .parameters = report.parameters,
                          .tensorBytes = tensorBytes,
                          .sourceTensorBytes = plan.sourceTensorBytes(),
                          .widensConfig = plan.widensConfig(),
                          .check = check,
                          .evaluation = report.evaluation,
                          .speed = report.speed,
                          .family = reloaded->architecture.family};
    explainingFailure([&] { writeFileAtomically(staged / "README.md", spellModelCard(facts)); });
    report.bytes = bytesIn(staged);
    context.cancellation.check();
    report.folder = folder.commit();
    report.loadingCode = loadingCode(facts, fs::absolute(report.folder));
    return report;
}

} // namespace headscope
