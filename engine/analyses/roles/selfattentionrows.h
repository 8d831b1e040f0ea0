#pragma once

#include "engine/analyses/roles/rolecounters.h"
#include "engine/model/attention/attentionweights.h"
#include "engine/model/pass.h"

namespace headscope {

/// A batch's self-attention, row by row. Where all its weights would take much memory, they are made as they are read.
class SelfAttentionRows {
public:
    /// Other branches than self-attention are passed over.
    void add(const BranchTrace& branch);
    /// Those of the stack of that kind, in order. They read this object.
    std::vector<HeadWeights> headsOf(AttentionKind kind, std::size_t sentence);

private:
    struct Layer {
        std::vector<HeadId> heads;
        AttentionWeights weights;
        /// As AttentionWeights::all() gives them, if they are held.
        std::vector<Tensor> sentences;
    };

    std::span<const float> row(const Layer& layer, std::size_t sentence, std::int64_t head, int query);

    std::vector<Layer> m_layers;
    std::int64_t m_weightCount = 0;
    /// The block that was last read, and its layer, sentence, head and first query.
    Tensor m_block;
    std::tuple<const Layer*, std::size_t, std::int64_t, std::int64_t> m_blockPlace;
};

} // namespace headscope
