#include "engine/prune/branchwalk.h"

#include "engine/model/block.h"

namespace headscope {

void BranchWalk::open(BranchId branch, const Pass& pass) {
    pass.cancellation.check();
    const auto kind = branch.layer.kind;
    if (const auto& stack = pass.variant.model().stackOf(kind); &stack != m_stack) {
        if (m_stack)
            m_encoded = m_stack->finalNorm.forward(m_stream);
        m_stack = &stack;
        m_stream = embed(stack, m_batch->queriesOf(kind), pass);
    }
    const auto& block = m_stack->blocks[branch.layer.index];
    if (!branch.isFeedForward && pass.variant.model().architecture.hasParallelBranches)
        m_attentionInput = m_stream;
    const auto opened = branch.isFeedForward ? openFeedForward(block.feedForward, m_stream, m_attentionInput, pass)
                                             : openAttentionOf(block, kind, pass);
    m_open = {.attention = opened.attention,
              .feedForward = opened.feedForward,
              .residual = opened.residual,
              .hidden = opened.hidden};
}

BranchTrace BranchWalk::openAttentionOf(const Block& block, AttentionKind kind, const Pass& pass) const {
    const auto& queries = m_batch->queriesOf(kind);
    if (kind != AttentionKind::Cross)
        return openAttention(block.selfAttention, m_stream,
                             selfAttentionContext(pass.variant.model(), kind, queries, queries.spans), pass);
    auto spans = queries.spans;
    for (std::size_t sentence = 0; sentence < spans.size(); ++sentence) {
        spans[sentence].firstKey = m_batch->sources.spans[sentence].firstKey;
        spans[sentence].keys = m_batch->sources.spans[sentence].keys;
    }
    const auto& attention = *block.crossAttention;
    DecoderMemory memory{std::vector<Tensor>(m_stack->blocks.size())};
    memory.source[attention.id.index] = attention.source.forward(m_encoded);
    return openAttention(attention, m_stream, {.crossPlan = makePlan(std::move(spans)), .memory = &memory}, pass);
}

const Norm& BranchWalk::outputNorm() const {
    return m_open.attention ? m_open.attention->outputNorm : m_open.feedForward->outputNorm;
}

void BranchWalk::close(const Tensor& projected, const Pass& pass) {
    const auto& norm = m_open.attention ? m_open.attention->norm : m_open.feedForward->norm;
    m_stream = normaliseSum(outputNorm().forward(projected) + m_open.residual, norm, pass);
    m_open = {};
}

} // namespace headscope
