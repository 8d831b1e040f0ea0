#include "engine/export/gguf/ggufmodel.h"

#include "engine/core/errors.h"
#include "engine/core/wording.h"
#include "engine/export/gguf/gguftokenizer.h"
#include "engine/model/loading/storedweights.h"

#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

double thetaOf(const Config& config) {
    return config["rope_parameters"]["rope_theta"].number(config["rope_theta"].number(1e4));
}

/// What each plain frequency is divided by. Empty if none is.
std::vector<float> rotaryDivisorsOf(const Architecture& architecture) {
    const auto& frequencies = architecture.rotary.frequencies;
    std::vector<float> divisors;
    for (const float frequency : frequencies) {
        const double exponent = static_cast<double>(divisors.size()) / static_cast<double>(frequencies.size());
        divisors.push_back(static_cast<float>(std::pow(thetaOf(architecture.config), -exponent) / frequency));
    }
    const bool isPlain = std::ranges::all_of(divisors, [](float divisor) { return std::abs(divisor - 1) < 1e-4; });
    return isPlain ? std::vector<float>() : divisors;
}

bool hasHeadNorms(const Architecture& architecture) {
    return !architecture.decoder.selfAttention.queryNorm.empty();
}

class GgufModel {
public:
    GgufModel(GgufFile& file, const Model& model)
        : m_file(file), m_model(model), m_architecture(model.architecture),
          m_weights(model.checkpoint, m_architecture) {}

    void addSizes() {
        std::vector<std::uint32_t> heads, keyValueHeads, units;
        const auto& stack = m_architecture.decoder;
        for (const auto& block : m_model.decoder.blocks) {
            heads.push_back(block.selfAttention.heads.size());
            keyValueHeads.push_back(block.selfAttention.keyWidth / stack.headSize);
            units.push_back(block.feedForward.output.weight.inputs());
        }
        const auto isEven = [](const auto& sizes) {
            return std::ranges::count(sizes, sizes.front()) == std::ssize(sizes);
        };
        const bool areEven = isEven(heads) && isEven(units);
        const std::string name = hasHeadNorms(m_architecture) ? "qwen3" : areEven ? "llama" : "deci";
        m_file.set("general.architecture", name);
        for (const auto& [key, sizes] : {std::pair{".attention.head_count", heads},
                                         {".attention.head_count_kv", keyValueHeads},
                                         {".feed_forward_length", units}})
            areEven ? m_file.set(name + key, sizes.front()) : m_file.set(name + key, sizes);
        for (const auto& [key, size] : {std::pair{".block_count", stack.layers},
                                        {".context_length", m_architecture.maxTokens},
                                        {".embedding_length", m_architecture.width},
                                        {".vocab_size", stack.vocabularySize},
                                        {".attention.key_length", stack.headSize},
                                        {".attention.value_length", stack.headSize},
                                        {".rope.dimension_count", stack.headSize}})
            m_file.set(name + key, static_cast<std::uint32_t>(size));
        m_file.set(name + ".attention.layer_norm_rms_epsilon", static_cast<float>(m_architecture.normEpsilon));
        m_file.set(name + ".rope.freq_base", static_cast<float>(thetaOf(m_architecture.config)));
        static const std::map<Precision, std::uint32_t> fileTypes{
            {Precision::Fp32, 0}, {Precision::Fp16, 1}, {Precision::Bf16, 32}};
        m_file.set("general.file_type", fileTypes.at(m_model.ownPrecision));
    }

    void addTensors() {
        const auto& stack = m_architecture.decoder;
        addFirstOf("token_embd", stack.tokenEmbedding);
        if (!m_model.output.weight.isSameAs(m_model.decoder.tokens))
            addFirstOf("output", m_architecture.output.projection);
        add("output_norm", stack.finalNorm);
        if (const auto divisors = rotaryDivisorsOf(m_architecture); !divisors.empty())
            m_file.add("rope_freqs.weight", {std::ssize(divisors)}, at::kFloat,
                       [divisors] { return at::tensor(divisors); });
        for (const auto& block : m_model.decoder.blocks) {
            const auto layer = block.selfAttention.id;
            const auto prefix = concat("blk.", layer.index, '.');
            const auto names = m_architecture.attentionNames(layer);
            if (!block.selfAttention.heads.empty()) {
                for (const auto& [name, module] : {std::pair{"attn_norm", names.norm},
                                                   {"attn_v", names.value},
                                                   {"attn_output", names.output},
                                                   {"attn_q_norm", names.queryNorm},
                                                   {"attn_k_norm", names.keyNorm}})
                    add(prefix + name, module);
                add(prefix + "attn_q", names.query, !hasHeadNorms(m_architecture));
                add(prefix + "attn_k", names.key, !hasHeadNorms(m_architecture));
            }
            const auto& feedForward = stack.feedForward;
            for (const auto& [name, module] : {std::pair{"ffn_norm", feedForward.norm},
                                               {"ffn_gate", feedForward.gate},
                                               {"ffn_up", feedForward.input},
                                               {"ffn_down", feedForward.output}})
                add(prefix + name, nameInLayer(module, layer.index));
        }
    }

private:
    void addFirstOf(const std::string& name, const std::vector<std::string>& modules) {
        add(name,
            *std::ranges::find_if(modules, [this](const auto& module) { return m_weights.find(module + ".weight"); }));
    }

    /// Transformers turns a head's two halves against each other, and llama.cpp's Llama turns neighbours.
    void add(const std::string& name, const std::string& module, bool pairsNeighbours = false) {
        for (const char* part : {".weight", ".bias"}) {
            const auto* weight = m_weights.find(module + part);
            if (!weight)
                continue;
            const auto& stored = weight->stored;
            const auto type = stored.shape.size() < 2 ? at::kFloat
                              : stored.type == "BF16" ? at::kBFloat16
                              : stored.type == "F16"  ? at::kHalf
                                                      : at::kFloat;
            m_file.add(
                name + part, stored.shape, type, [weight, pairsNeighbours, half = m_architecture.decoder.headSize / 2] {
                    const auto values = weight->read();
                    return pairsNeighbours ? values.unflatten(0, {-1, 2, half}).transpose(1, 2).flatten(0, 2) : values;
                });
        }
    }

    GgufFile& m_file;
    const Model& m_model;
    const Architecture& m_architecture;
    StoredWeights m_weights;
};

} // namespace

void requireGgufCanHold(const Architecture& architecture, const InputEncoder& encoder) {
    static const std::set<std::string> families{"llama", "mistral", "qwen2", "qwen3"};
    static constexpr auto remedy = ". Export it as stock or compact.";
    if (!families.contains(architecture.family) || !architecture.task->predictsNextToken)
        throw InputError("GGUF is written for Llama, Mistral, Qwen2 and Qwen3 language models, and this is a ",
                         architecture.family, " model for ", architecture.task->name, remedy);
    const auto refuse = [](bool has, const char* what) {
        if (has)
            throw InputError("llama.cpp would load this model and compute something else, since it has ", what, remedy);
    };
    const auto& rotary = architecture.rotary;
    refuse(architecture.activation != Activation::Silu, "another activation than SiLU");
    refuse(!architecture.local.layers.empty() && architecture.local.reach + 1 < architecture.maxTokens,
           "a sliding window");
    refuse(rotary.amplitude != 1 || !rotary.longFrequencies.empty() ||
               2 * std::ssize(rotary.frequencies) != architecture.decoder.headSize ||
               (hasHeadNorms(architecture) && !rotaryDivisorsOf(architecture).empty()),
           "that kind of scaled positions");
    refuse(hasHeadNorms(architecture) && architecture.biases.queryKeyValue, "biases in a Qwen3's attention");
    GgufFile unwritten;
    addTokenizer(unwritten, encoder);
}

std::int64_t writeGguf(const Model& model, const InputEncoder& encoder, const fs::path& path,
                       const Cancellation& cancellation) {
    GgufFile file;
    GgufModel described(file, model);
    described.addSizes();
    file.set("general.name", publicNameOf(encoder.checkpoint().folder).name + ", pruned");
    addTokenizer(file, encoder);
    described.addTensors();
    return file.write(path, cancellation);
}

} // namespace headscope
