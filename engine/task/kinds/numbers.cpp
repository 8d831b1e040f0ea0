#include "engine/task/kinds/numbers.h"

#include <fmt/ranges.h>

namespace headscope {
namespace {

/// Scores, or embeddings of length 1.
Tensor numbersOf(const Model& model, const Tensor& states) {
    auto outputs = logitsOf(model, states).to(at::kDouble);
    if (model.architecture.task->embeds)
        return outputs / outputs.norm(2, 1, true).clamp_min(1e-12);
    return model.architecture.output.endsInSigmoid ? outputs.sigmoid() : outputs;
}

} // namespace

EncodedExample encodeScored(const Example& example, const InputEncoder& encoder) {
    const bool embeds = encoder.architecture().task->embeds;
    EncodedExample encoded;
    if (embeds && !example.choices.empty()) {
        encoded.source = encoder.encodeQuery(example.text);
        for (const auto& passage : example.choices)
            encoded.others.push_back({encoder.encodePassage(passage)});
    } else {
        encoded = encoder.encode(example.text, example.pair);
        // The first passage is the pair.
        for (std::size_t passage = 1; passage < example.choices.size(); ++passage)
            encoded.others.push_back({encoder.encodeSource(example.text, example.choices[passage])});
    }
    for (const auto& other : encoded.others) {
        encoded.source.wasTruncated = encoded.source.wasTruncated || other.source->wasTruncated;
        if (other.source->ids.empty())
            return {};
    }
    encoded.scores = example.scores;
    return encoded;
}

Tensor productsWithFirst(const ForcedBatch& batch, const Tensor& rows) {
    std::vector<std::int64_t> firsts, others;
    for (std::int64_t first = 0; const auto end : batch.ends) {
        for (auto row = first + 1; row < end; ++row) {
            firsts.push_back(first);
            others.push_back(row);
        }
        first = end;
    }
    return (rows.index_select(0, indexTensor(firsts, rows.device())) *
            rows.index_select(0, indexTensor(others, rows.device())))
        .sum(1);
}

std::vector<Outcome> numberOutcomes(const ForcedBatch& batch, const std::vector<Item>& items, const Tensor& states,
                                    const DenseStates& dense) {
    const bool embeds = batch.model.architecture.task->embeds;
    const auto numbers = numbersOf(batch.model, states);
    const auto values = toFloats(embeds ? productsWithFirst(batch, numbers) : numbers);
    std::vector<float> distances(batch.targets.size());
    if (dense.model) {
        const auto change = numbers - numbersOf(*dense.model, dense.states);
        distances = toFloats(embeds ? change.square().sum(1) / 2 : change.abs());
    }
    std::vector<Outcome> outcomes;
    outcomes.reserve(items.size());
    auto value = values.begin();
    auto distance = distances.cbegin();
    for (const auto& item : items) {
        auto& outcome =
            outcomes.emplace_back(Outcome{.predictions = 1, .trueValues = {item.scores.begin(), item.scores.end()}});
        const auto sentences = std::ssize(item.others) + 1;
        for (std::int64_t sentence = 0; sentence < sentences; ++sentence) {
            outcome.divergence += *distance++ / static_cast<double>(sentences);
            if (sentence > 0 || !embeds)
                outcome.values.push_back(*value++);
        }
        outcome.output = fmt::format("{:.4f}", fmt::join(outcome.values, ", "));
    }
    return outcomes;
}

} // namespace headscope
