#include "engine/export/checkpointwriter.h"

#include "engine/export/meanfolding.h"
#include "engine/model/storedweights.h"

#include <iomanip>
#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint64_t copyBlockBytes = 8 << 20;

/// The dimension of a tensor along which a layer's heads lie, in so many runs side by side.
struct HeadAxis {
    LayerId layer;
    std::int64_t dimension = 0;
    std::int64_t runs = 1;
    bool takesGates = false;
};

/// By canonical name, for the tensors that differ from what is stored.
std::map<std::string, HeadAxis> changedAxes(const Variant& variant) {
    const auto& architecture = variant.model().architecture;
    const auto layout = architecture.headLayout();
    std::map<std::string, HeadAxis> axes;
    for (const auto layer : layout.layers()) {
        const auto names = architecture.attentionNames(layer);
        const std::int64_t outputs = architecture.isTransposed(names.output) ? 1 : 0;
        const bool wasCut = std::ssize(layout.heads(layer)) < layout.headCount(layer);
        if (wasCut || variant.featureGates(layer).defined())
            axes[architecture.canonicalName(names.output + ".weight")] = {layer, 1 - outputs, 1, true};
        for (const auto& module : {names.query, names.key, names.value}) {
            if (wasCut && !module.empty()) {
                axes[architecture.canonicalName(module + ".weight")] = {layer, outputs, names.key.empty() ? 3 : 1};
                axes[architecture.canonicalName(module + ".bias")] = {layer, 0, names.key.empty() ? 3 : 1};
            }
        }
    }
    return axes;
}

struct Entry {
    const Weight* weight = nullptr;
    std::optional<HeadAxis> axis;
    std::string type;
    std::vector<std::int64_t> shape;
    std::uint64_t bytes = 0;
    /// Added to a bias, which is then stored in fp32.
    Tensor shift;
};

class CheckpointWriter {
public:
    CheckpointWriter(const Variant& variant, const Cancellation& cancellation, const ProgressCallback& progress)
        : m_variant(variant), m_model(variant.model()), m_layout(m_model.architecture.headLayout()),
          m_weights(m_model.checkpoint, m_model.architecture), m_cancellation(cancellation), m_progress(progress) {
        const auto axes = changedAxes(variant);
        const auto shifts = biasShifts(variant);
        for (const auto& [name, weight] : m_weights.all()) {
            // A base model's own head has no place beside an adapter's.
            if (isAdapted() && !m_model.tensorNames.contains(name))
                continue;
            const auto axis = axes.find(name);
            auto entry = entryFor(weight, axis == axes.end() ? std::nullopt : std::optional(axis->second));
            if (const auto shift = shifts.find(name); shift != shifts.end())
                entry = {&weight, {}, "F32", weight.stored.shape, shift->second.nbytes(), shift->second};
            m_totalBytes += static_cast<std::int64_t>(entry.bytes);
            m_shards[isAdapted() ? fs::path() : weight.stored.file].push_back(std::move(entry));
        }
    }

    void writeTo(const fs::path& folder) {
        for (const auto& file : companionFiles(m_model.checkpoint))
            writeFileAtomically(folder / file.filename(), readFile(file));
        writeFileAtomically(folder / "config.json", config());
        if (m_shards.size() == 1) {
            writeShard(m_shards.begin()->second, folder / TensorStore::singleFileName);
            return;
        }
        Json index{{"metadata", {{"total_size", m_totalBytes}}}};
        int number = 0;
        for (auto& [source, entries] : m_shards) {
            const auto name = concat("model-", std::setfill('0'), std::setw(5), ++number, "-of-", std::setw(5),
                                     m_shards.size(), ".safetensors");
            writeShard(entries, folder / name);
            for (const auto& entry : entries)
                index["weight_map"][entry.weight->name] = name;
        }
        writeFileAtomically(folder / TensorStore::indexFileName, index.dump(2) + '\n');
    }

private:
    bool isAdapted() const { return !m_model.checkpoint.adapter.empty(); }
    std::int64_t headSize(LayerId layer) const { return m_model.architecture.stackOf(layer.kind).headSize; }

    Entry entryFor(const Weight& weight, std::optional<HeadAxis> axis) const {
        Entry entry{&weight, axis, weight.update ? "F32" : weight.stored.type, weight.stored.shape,
                    weight.stored.bytes};
        if (axis)
            entry.shape.at(axis->dimension) = axis->runs * m_layout.headCount(axis->layer) * headSize(axis->layer);
        if (axis || weight.update)
            entry.bytes = c10::multiply_integers(entry.shape) * weight.elementSize();
        return entry;
    }

    std::string config() const {
        if (!isAdapted() && m_layout.removedHeads().empty())
            return readFile(m_model.checkpoint.folder / "config.json");
        auto config = Json::parse(m_model.architecture.config.spelling());
        config.erase("pruned_heads");
        if (isAdapted())
            config["dtype"] = config["torch_dtype"] = "float32";
        if (m_weights.untiesOutput())
            config["tie_word_embeddings"] = false;
        return config.dump(2) + '\n';
    }

    void writeShard(std::vector<Entry>& entries, const fs::path& path) {
        // Wider types go first, so that every tensor is aligned.
        std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) {
            return entry.bytes / std::max<std::uint64_t>(1, c10::multiply_integers(entry.shape));
        });
        Json header{{"__metadata__", {{"format", "pt"}}}};
        std::uint64_t offset = 0;
        for (const auto& entry : entries) {
            header[entry.weight->name] = {
                {"dtype", entry.type}, {"shape", entry.shape}, {"data_offsets", {offset, offset + entry.bytes}}};
            offset += entry.bytes;
        }
        auto text = header.dump();
        text.resize((text.size() + 7) / 8 * 8, ' ');
        const std::uint64_t length = text.size();
        File output(path, File::Mode::Create);
        output.write({reinterpret_cast<const char*>(&length), sizeof length});
        output.write(text);
        for (const auto& entry : entries)
            writeTensor(entry, output);
        output.sync();
    }

    void writeTensor(const Entry& entry, File& output) {
        const auto write = [&](std::string_view bytes) {
            m_cancellation.check();
            output.write(bytes);
            m_writtenBytes += std::ssize(bytes);
            m_progress({"Writing the checkpoint", m_writtenBytes, m_totalBytes});
        };
        if (entry.axis || entry.weight->update || entry.shift.defined()) {
            const auto tensor = changed(entry).contiguous();
            write({static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()});
            return;
        }
        std::string block;
        for (std::uint64_t first = 0; first < entry.bytes; first += block.size()) {
            block.resize(std::min(copyBlockBytes, entry.bytes - first));
            entry.weight->stored.read(block.data(), first, block.size());
            write(block);
        }
    }

    Tensor changed(const Entry& entry) const {
        auto tensor = entry.weight->read();
        if (entry.shift.defined())
            return tensor.to(at::kFloat) + entry.shift;
        if (!entry.axis)
            return tensor;
        const auto [layer, dimension, runs, takesGates] = *entry.axis;
        if (const auto gates = m_variant.featureGates(layer); takesGates && gates.defined())
            tensor.transpose(dimension, -1).mul_(gates.cpu());
        std::vector<std::int64_t> features;
        for (std::int64_t run = 0; run < runs; ++run)
            for (const auto head : m_layout.heads(layer))
                for (std::int64_t feature = 0; feature < headSize(layer); ++feature)
                    features.push_back((run * m_layout.headCount(layer) + head.index) * headSize(layer) + feature);
        return tensor.new_zeros(entry.shape).index_copy_(dimension, indexTensor(features, at::kCPU), tensor);
    }

    const Variant& m_variant;
    const Model& m_model;
    HeadLayout m_layout;
    StoredWeights m_weights;
    const Cancellation& m_cancellation;
    const ProgressCallback& m_progress;
    std::map<fs::path, std::vector<Entry>> m_shards;
    std::int64_t m_totalBytes = 0;
    std::int64_t m_writtenBytes = 0;
};

} // namespace

void writeCheckpoint(const Variant& variant, const fs::path& folder, const Cancellation& cancellation,
                     const ProgressCallback& progress) {
    CheckpointWriter(variant, cancellation, progress).writeTo(folder);
}

} // namespace headscope
