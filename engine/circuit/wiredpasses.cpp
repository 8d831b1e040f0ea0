#include "engine/circuit/wiredpasses.h"

#include "engine/circuit/headwise.h"
#include "engine/probe/gradients.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding_bag.h>

namespace headscope {
namespace {

Tensor outputFromStream(const FeedForward& feedForward, const Tensor& stream, const Pass& pass) {
    return outputOf(feedForward, openFeedForward(feedForward, stream, stream, pass).hidden);
}

/// How far the senders' outputs are from the corrupted prompt's, for those that differ and are read.
class Departures {
public:
    /// `stream` is one of the right shape.
    Departures(const Wiring& wiring, std::span<const Wiring::Wire> wires, const Tensor& stream)
        : m_sendersOf(wiring.receivers.size()), m_rowOfSender(wiring.senders.size(), -1) {
        for (const auto [receiver, sender] : wires) {
            m_sendersOf[receiver].push_back(sender);
            m_read.insert(sender);
        }
        m_rows = stream.new_empty({std::ssize(m_read), stream.numel()});
    }

    bool isRead(int sender) const { return m_read.contains(sender); }
    void add(int sender, const Tensor& departure) {
        m_rowOfSender[sender] = m_filled;
        m_rows[m_filled++].copy_(departure.flatten());
    }
    bool reaches(int receiver) const {
        return std::ranges::any_of(m_sendersOf[receiver], [this](int sender) { return m_rowOfSender[sender] >= 0; });
    }
    /// [receivers, tokens, width]: what each reads, where the corrupted pass has that stream.
    Tensor streamsOf(const std::vector<int>& receivers, const Tensor& corrupted) const {
        std::vector<std::int64_t> rows, starts;
        for (const int receiver : receivers) {
            starts.push_back(std::ssize(rows));
            for (const int sender : m_sendersOf[receiver])
                if (m_rowOfSender[sender] >= 0)
                    rows.push_back(m_rowOfSender[sender]);
        }
        // It sums lists of rows, at a cost in proportion to the edges that are kept.
        const auto sums =
            at::embedding_bag(m_rows, indexTensor(rows, m_rows.device()), indexTensor(starts, m_rows.device()));
        return std::get<0>(sums).unflatten(1, corrupted.sizes()).add_(corrupted);
    }

private:
    std::vector<std::vector<int>> m_sendersOf;
    std::set<int> m_read;
    /// Negative for one that has no row.
    std::vector<std::int64_t> m_rowOfSender;
    Tensor m_rows;
    std::int64_t m_filled = 0;
};

/// The corrupted pass's, but for the heads that something reaches, which go into `reached`.
AttentionInputs inputsOf(const BranchTrace& corrupted, int firstReceiver, const Departures& departures,
                         std::set<int>& reached) {
    const auto& attention = *corrupted.attention;
    const auto count = static_cast<int>(attention.heads.size());
    auto inputs = withoutGroups(corrupted.projected);
    Tensor weights;
    for (const auto inlet : headInlets) {
        std::vector<int> receivers;
        std::vector<std::int64_t> heads;
        for (int head = 0; head < count; ++head) {
            if (departures.reaches(firstReceiver + head)) {
                receivers.push_back(firstReceiver + head);
                heads.push_back(head);
                reached.insert(head);
            }
        }
        firstReceiver += count;
        if (heads.empty())
            continue;
        weights = weights.defined() ? weights : attention.input.weight.dense();
        const auto index = indexTensor(heads, weights.device());
        const auto own =
            projectCopies(attention, weights, inlet, index, departures.streamsOf(receivers, corrupted.residual));
        auto& input = inputAt(inputs, inlet);
        input = input.unflatten(1, {count, -1}).index_copy(1, index, own.transpose(0, 1)).flatten(1);
    }
    return inputs;
}

} // namespace

WiredPasses::WiredPasses(const Wiring& wiring, const TwinRuns& runs)
    : m_wiring(wiring), m_runs(runs),
      m_standIns(runs.batch.sources, {runs.batch.model.architecture.inputKind(), 0}, runs.pass()),
      m_context{.standIns = &m_standIns} {}

Tensor WiredPasses::attend(const Attention& attention, const AttentionInputs& inputs) const {
    BranchTrace branch{.attention = &attention,
                       .hidden = headscope::attend(inputs, *m_runs.clean.of(attention.id).plan)};
    applyGates(branch, m_context, m_runs.pass());
    return branch.hidden;
}

Tensor WiredPasses::differencesOf(const Tensor& stream) const {
    return m_runs.batch.differences(stack().finalNorm.forward(m_runs.batch.atAnswers(stream)));
}

Tensor WiredPasses::changes() const {
    const auto embedding = m_runs.corrupted.tape.front().residual - m_runs.clean.tape.front().residual;
    auto rows = embedding.new_empty({std::ssize(m_wiring.senders), embedding.size(0), embedding.size(1)});
    std::int64_t filled = 0;
    const auto add = [&](const Tensor& senders) {
        rows.narrow(0, filled, senders.size(0)).copy_(senders);
        filled += senders.size(0);
    };
    add(embedding.unsqueeze(0));
    for (auto corrupted = m_runs.corrupted.tape.begin(); const auto& clean : m_runs.clean.tape) {
        if (clean.hasHeads())
            add(changeByHead(*clean.attention, corrupted->hidden, clean.hidden));
        else if (clean.feedForward)
            add((corrupted->output - clean.output).unsqueeze(0));
        ++corrupted;
    }
    return rows;
}

Tensor WiredPasses::estimates(double share) {
    if (!m_changes.defined())
        m_changes = changes();
    const auto pass = m_runs.pass();
    auto x = m_runs.corrupted.tape.front().residual.lerp(m_runs.clean.tape.front().residual, share).requires_grad_();
    // Views of the stream, in the receivers' order. Autograd gives each its own gradient.
    std::vector<Tensor> copies;
    const auto copied = [&copies](const Tensor& stream, std::int64_t count) {
        return copies.emplace_back(stream.expand({count, -1, -1}));
    };
    for (const auto& [attention, cross, feedForward] : stack().blocks) {
        pass.cancellation.check();
        const auto blockInput = x;
        if (const auto& clean = m_runs.clean.of(attention.id); clean.hasHeads()) {
            const auto weights = attention.input.weight.dense();
            const auto heads = at::arange(clean.projected.heads, x.options().dtype(at::kLong));
            auto inputs = withoutGroups(clean.projected);
            for (const auto inlet : headInlets)
                inputAt(inputs, inlet) = projectCopies(attention, weights, inlet, heads, copied(x, inputs.heads))
                                             .transpose(0, 1)
                                             .contiguous()
                                             .flatten(1);
            x = x + outputOf(attention, attend(attention, inputs));
        } else {
            x = x + clean.output;
        }
        const auto& read = m_runs.batch.model.architecture.hasParallelBranches ? blockInput : x;
        x = x + outputFromStream(feedForward, copied(read, 1).squeeze(0), pass);
    }
    const auto differences = differencesOf(copied(x, 1).squeeze(0));
    auto scores = x.new_zeros({std::ssize(m_wiring.receivers), std::ssize(m_wiring.senders)});
    for (std::int64_t receiver = 0;
         const auto& gradient : gradientsOf(differences, differences.new_ones(differences.sizes()), copies)) {
        const auto reach = m_wiring.reaches[receiver];
        scores.narrow(0, receiver, gradient.size(0))
            .narrow(1, 0, reach)
            // Token by token, as BLAS is slow on one product that is so long and thin.
            .copy_(gradient.transpose(0, 1).bmm(m_changes.narrow(0, 0, reach).permute({1, 2, 0})).sum(0));
        receiver += gradient.size(0);
    }
    return scores;
}

Tensor WiredPasses::keepingOnly(std::span<const Wiring::Wire> wires) const {
    const auto& corrupted = m_runs.corrupted;
    const auto pass = m_runs.pass();
    Departures departures(m_wiring, wires, corrupted.tape.front().residual);
    if (departures.isRead(0))
        departures.add(0, m_runs.clean.tape.front().residual - corrupted.tape.front().residual);
    int sender = 1, receiver = 0;
    for (const auto& [attention, cross, feedForward] : stack().blocks) {
        pass.cancellation.check();
        const auto& heads = corrupted.of(attention.id);
        const auto count = static_cast<int>(attention.heads.size());
        std::set<int> reached;
        const auto inputs = count > 0 ? inputsOf(heads, receiver, departures, reached) : AttentionInputs();
        const auto change =
            reached.empty() ? Tensor() : changeByHead(attention, attend(attention, inputs), heads.hidden);
        for (int head = 0; head < count; ++head, ++sender)
            // Through a norm on the branch's output, each head's change scales all.
            if (change.defined() && departures.isRead(sender) &&
                (reached.contains(head) || attention.outputNorm.weight.defined()))
                departures.add(sender, change[head]);
        receiver += 3 * count;
        if (const auto& units = corrupted.feedForwardOf(attention.id);
            departures.isRead(sender) && departures.reaches(receiver)) {
            const auto& read = m_runs.batch.model.architecture.hasParallelBranches ? heads.residual : units.residual;
            departures.add(sender, outputFromStream(feedForward, departures.streamsOf({receiver}, read)[0], pass) -
                                       units.output);
        }
        ++sender;
        ++receiver;
    }
    const auto& last = corrupted.tape.back();
    return departures.reaches(receiver)
               ? differencesOf(departures.streamsOf({receiver}, last.residual + last.output)[0])
               : corrupted.differences;
}

} // namespace headscope
