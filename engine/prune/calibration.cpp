#include "engine/prune/calibration.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/model/runtime/devices.h"
#include "engine/probe/analysisbatch.h"
#include "engine/prune/sensitivity.h"
#include "engine/task/workspace.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

constexpr std::int64_t directionCount = 64;

void addRows(const TokenBatch& batch, std::vector<std::int64_t>& starts) {
    for (const auto& span : batch.spans)
        starts.push_back(starts.back() + span.queries);
}

} // namespace

Calibration::Calibration(std::shared_ptr<Workspace> data)
    : m_data(std::move(data)), m_model(widened(m_data->model())) {}

std::uint64_t Calibration::seed() const {
    return m_data->info().request.seed;
}

std::string Calibration::description() const {
    return concat(m_items.empty() ? 0 : m_data->corpus().size(), " examples of ",
                  m_data->info().request.data.path.filename().string());
}

std::int64_t Calibration::firstRow(std::size_t item, BranchId branch) const {
    return (branch.layer.kind == model()->architecture.inputKind() ? m_sourceRows : m_lastStackRows).at(item);
}

std::size_t Calibration::workOnBatch(std::size_t first, std::size_t end,
                                     const std::function<void(const std::vector<Item>&)>& work) const {
    while (true) {
        const auto items = analysisBatch(std::span(m_items).subspan(first, end - first), m_data->budget().widened(),
                                         StepBudget::Work::Analysis);
        try {
            work(items);
            return items.size();
        } catch (const std::exception& error) {
            if (!isOutOfMemory(error) || !m_data->shrink())
                throw;
        }
    }
}

std::vector<std::int64_t> Calibration::featuresLeftBy(const Cut& cut, BranchId branch) const {
    const auto& architecture = model()->architecture;
    const auto& projection = outputProjection(*model(), branch);
    const auto present = architecture.headLayout().heads(branch.layer);
    const auto headSize = architecture.stackOf(branch.layer.kind).headSize;
    std::vector<std::int64_t> features;
    if (const auto units = cut.keptUnits.find(branch.layer); branch.isFeedForward && units != cut.keptUnits.end())
        features.assign(units->second.begin(), units->second.end());
    else
        for (std::int64_t feature = 0; feature < projection.weight.inputs(); ++feature)
            if (branch.isFeedForward || !cut.heads.contains(present[feature / headSize]))
                features.push_back(feature);
    if (projection.bias.defined())
        features.push_back(projection.weight.inputs());
    return features;
}

Steps Calibration::gatherItems(const Stage& stage) {
    const auto& corpus = m_data->corpus();
    if (m_data->info().task->decodes && !m_data->info().hasAnswers)
        m_dense = m_data->runFor(Variant(m_data->model()), {.needsLoss = false});
    while (m_dense && !m_dense->isComplete()) {
        m_dense->advance(*m_dense, stage.cancellation);
        co_yield stage.pause("Translating the calibration set", m_dense->finished(), std::ssize(corpus));
    }
    for (int position = 0; position < std::ssize(corpus); ++position) {
        std::ranges::copy(separateItemsOf(corpus[position]), std::back_inserter(m_items));
        if (m_dense)
            m_items.back().target = m_dense->outcome(position)->tokens;
    }
}

Steps Calibration::prepare(const Stage& stage) {
    m_silent = silentHeads(*model());
    co_yield gatherItems(stage);
    const Variant original(model());
    const Pass pass{original, stage.cancellation};
    for (std::size_t done = 0; done < m_items.size();) {
        done += workOnBatch(done, m_items.size(), [&](const std::vector<Item>& items) { probe(items, pass); });
        co_yield stage.pause("Weighing the calibration tokens", static_cast<std::int64_t>(done), std::ssize(m_items));
    }
}

void Calibration::probe(const std::vector<Item>& items, const Pass& pass) {
    const FisherProbe batch(items, pass, seed());
    const auto branches = branchesOf(*model());
    std::vector<Tensor> outputs;
    outputs.reserve(batch.tape.size());
    // A layer without heads puts out a constant. Its residual has the gradient that an output would have.
    for (const auto& branch : batch.tape)
        outputs.push_back(branch.output.requires_grad() ? branch.output : branch.residual);
    const auto gradients = batch.gradientsAt(outputs);
    auto sensitivities = m_sensitivities;
    for (std::size_t index = 0; index < branches.size(); ++index) {
        const auto& gradient = gradients[index];
        requireFinite(gradient);
        std::vector<std::uint64_t> keys(gradient.size(0));
        std::iota(keys.begin(), keys.end(), scrambled(seed()) + firstRow(m_sourceRows.size() - 1, branches[index]));
        // Weighing a token by its gradient's square, as the divergence does, leaves too few that count. The gradient's
        // length is the weight.
        const auto scales = gradient.square().sum(1, true).pow(0.25);
        const auto mixed =
            (gradient / scales.clamp_min(1e-12)).t().mm(randomSigns(keys, directionCount, gradient.device()));
        auto& [rowScales, directions] = sensitivities[branches[index]];
        rowScales = rowScales.defined() ? at::cat({rowScales, scales}) : scales;
        directions = directions.defined() ? directions + mixed : mixed;
    }
    m_sensitivities = std::move(sensitivities);
    addRows(batch.sources, m_sourceRows);
    addRows(batch.lastStackTokens(), m_lastStackRows);
}

Tensor withIntercept(const Tensor& hidden, const Linear& projection) {
    return projection.bias.defined() ? at::cat({hidden, hidden.new_ones({hidden.size(0), 1})}, 1) : hidden;
}

} // namespace headscope
