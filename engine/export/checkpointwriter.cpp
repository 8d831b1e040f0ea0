#include "engine/export/checkpointwriter.h"

#include "engine/core/errors.h"
#include "engine/export/checkpointplan.h"
#include "engine/weights/weightformats.h"

#include <iomanip>
#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::int64_t copyBlockBytes = 8 << 20;

class WeightWriter {
public:
    WeightWriter(const CheckpointPlan& plan, const Cancellation& cancellation, const ProgressCallback& progress)
        : m_plan(plan), m_cancellation(cancellation), m_progress(progress), m_totalBytes(plan.tensorBytes()) {}

    void writeTo(const fs::path& folder) {
        const auto& shards = m_plan.shards();
        if (shards.size() == 1) {
            writeShard(shards.front(), folder / TensorStore::singleFileName);
            return;
        }
        Json index{{"metadata", {{"total_size", m_totalBytes}}}};
        int number = 0;
        for (const auto& tensors : shards) {
            const auto name = concat("model-", std::setfill('0'), std::setw(5), ++number, "-of-", std::setw(5),
                                     shards.size(), ".safetensors");
            writeShard(tensors, folder / name);
            for (const auto& tensor : tensors)
                index["weight_map"][tensor.name] = name;
        }
        writeFileAtomically(folder / TensorStore::indexFileName, index.dump(2) + '\n');
    }

private:
    void writeShard(const std::vector<PlannedTensor>& tensors, const fs::path& path) {
        std::vector<std::pair<std::string, StoredTensor>> entries;
        entries.reserve(tensors.size());
        for (const auto& tensor : tensors)
            entries.emplace_back(tensor.name, StoredTensor{.type = tensor.type,
                                                           .shape = tensor.shape,
                                                           .bytes = static_cast<std::uint64_t>(tensor.bytes())});
        File output(path, File::Mode::Create);
        output.write(safetensorsHeader(entries));
        for (const auto& tensor : tensors)
            writeTensor(tensor, output);
        output.sync();
    }

    void writeTensor(const PlannedTensor& tensor, File& output) {
        const auto write = [&](std::string_view bytes) {
            m_cancellation.check();
            output.write(bytes);
            m_writtenBytes += std::ssize(bytes);
            m_progress({"Writing the checkpoint", m_writtenBytes, m_totalBytes});
        };
        if (!tensor.isCopy()) {
            const auto values = m_plan.valuesOf(tensor);
            write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
            return;
        }
        std::string block;
        for (std::int64_t first = 0; first < tensor.bytes(); first += std::ssize(block)) {
            block.resize(std::min(copyBlockBytes, tensor.bytes() - first));
            tensor.source.stored.read(block.data(), first, block.size());
            write(block);
        }
    }

    const CheckpointPlan& m_plan;
    const Cancellation& m_cancellation;
    const ProgressCallback& m_progress;
    std::int64_t m_totalBytes;
    std::int64_t m_writtenBytes = 0;
};

} // namespace

void writeCheckpoint(const CheckpointPlan& plan, const fs::path& folder, const Cancellation& cancellation,
                     const ProgressCallback& progress) {
    WeightWriter(plan, cancellation, progress).writeTo(folder);
    for (const auto& [name, contents] : plan.smallFiles()) {
        fs::create_directories((folder / name).parent_path());
        writeFileAtomically(folder / name, contents);
    }
    // Last, so that nothing takes the folder for a model before it is one.
    writeFileAtomically(folder / "config.json", plan.config());
}

} // namespace headscope
