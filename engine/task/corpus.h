#pragma once

#include "engine/task/inputencoder.h"
#include "engine/task/labels.h"

namespace headscope {

struct Corpus {
    /// In a seeded shuffle, so that every leading part is a fair sample.
    std::vector<EncodedExample> examples;
    /// Only for a classifier with labelled data.
    LabelReading labels;
};

/// Adds notes to `info`, and takes the examples that have no tokens out of it.
Corpus encodeCorpus(WorkspaceInfo& info, const InputEncoder& encoder, const Cancellation& cancellation);
void addLabels(Corpus& corpus, LabelReading labels);
/// The examples at these positions of the shuffle. Takes the others out of `examples`, which are the whole's.
Corpus partOf(const Corpus& whole, const std::vector<int>& positions, std::vector<Example>& examples);

} // namespace headscope
