#include "engine/export/exporter.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"
#include "engine/io/checkpoint.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/transformer.h"
#include "engine/model/weightreader.h"

namespace headscope {
namespace {

constexpr double logitTolerance = 1e-4;
constexpr std::uint64_t copyBlockBytes = 8 << 20;

class CheckpointCopier {
public:
    CheckpointCopier(const Variant& variant, const Cancellation& cancellation, const ProgressCallback& progress)
        : m_variant(variant), m_store(variant.model().folder),
          m_files(checkpointFiles({variant.model().folder, variant.model().folder})), m_cancellation(cancellation),
          m_progress(progress) {
        for (const auto& file : m_files)
            m_totalBytes += static_cast<std::int64_t>(fs::file_size(file));
    }

    std::int64_t totalBytes() const { return m_totalBytes; }

    void copyTo(const fs::path& folder) {
        for (const auto& file : m_files) {
            File output(folder / file.filename(), File::Mode::Create);
            copyFile(file, output);
            foldGates(file, output);
            output.sync();
        }
    }

private:
    void copyFile(const fs::path& path, File& output) {
        File input(path, File::Mode::Read);
        std::string block(copyBlockBytes, '\0');
        while (const auto count = input.read(block.data(), block.size())) {
            m_cancellation.check();
            output.write({block.data(), count});
            m_copiedBytes += static_cast<std::int64_t>(count);
            m_progress({"Writing the checkpoint", m_copiedBytes, m_totalBytes});
        }
    }

    /// Overwrites the file's output projections where they lie, so types, ties and shards stay as they were.
    void foldGates(const fs::path& path, File& output) const {
        const auto& architecture = m_variant.model().architecture;
        for (const auto layer : architecture.headLayout().layers()) {
            const auto name = architecture.outputProjectionName(layer);
            const auto gates = m_variant.featureGates(layer);
            const auto stored = m_store.tensors().find(name);
            if (!gates.defined() || stored == m_store.tensors().end() || stored->second.file != path)
                continue;
            const auto weight = readStoredTensor(name, stored->second).mul_(gates.cpu());
            output.seek(stored->second.offset);
            output.write({static_cast<const char*>(weight.const_data_ptr()), weight.nbytes()});
        }
    }

    const Variant& m_variant;
    TensorStore m_store;
    std::vector<fs::path> m_files;
    const Cancellation& m_cancellation;
    const ProgressCallback& m_progress;
    std::int64_t m_totalBytes = 0;
    std::int64_t m_copiedBytes = 0;
};

/// Random sentences, so that an export can be checked without any data.
TokenBatch probeBatch(const StackDescription& stack, int maxTokens) {
    TokenBatch batch;
    for (const int length : {3, 11, 24}) {
        const auto tokens = shuffledIndices(stack.vocabularySize, length);
        batch.add(TokenIds(tokens.begin(), tokens.begin() + std::min({length, maxTokens, stack.vocabularySize})));
    }
    return batch;
}

Tensor probeLogits(const Variant& variant, const Cancellation& cancellation) {
    // Tracking gradients puts both models on the general path, so they round alike even if only one is packed.
    const Pass pass{.variant = variant, .cancellation = cancellation, .tracksGradients = true};
    const auto& model = variant.model();
    const auto& architecture = model.architecture;
    const auto sources = probeBatch(architecture.encoder, architecture.maxTokens);
    auto states = encode(sources, pass);
    if (architecture.task() == Task::Translation)
        states = decodeWhole(probeBatch(architecture.decoder, architecture.maxTokens), sources, states, pass);
    return logitsOf(model, states).detach();
}

} // namespace

ExportReport exportCompatible(const std::shared_ptr<const Model>& model, const ExportRequest& request,
                              const Cancellation& cancellation, const ProgressCallback& progress) {
    const Variant masked(model, request.mask);
    StagedFolder folder(request.folder);
    CheckpointCopier copier(masked, cancellation, progress);
    copier.copyTo(folder.stagingPath());

    const auto reloaded =
        loadModel(folder.stagingPath(), model->device().str(), cancellation, [&](const Progress& step) {
            progress({"Reloading the export to check it", step.done, step.total});
        });
    const auto difference =
        (probeLogits(Variant(reloaded), cancellation) - probeLogits(masked, cancellation)).abs().max().item<double>();
    if (difference > logitTolerance)
        throw InputError("The export was discarded: its logits differ from the masked model's by ", difference,
                         ". If the files in ", model->folder.string(), " have changed, open the model again.");
    cancellation.check();
    return {folder.commit(), reloaded->parameterCount, copier.totalBytes(), difference};
}

} // namespace headscope
