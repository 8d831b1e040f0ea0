#pragma once

#include "engine/study/archive.h"
#include "engine/study/study.h"

/// The keys of the study format. Names of choices are spelt here, so that no change elsewhere changes the format.
namespace headscope {

// valuefields.cpp: masks, options and figures.
void transfer(const Archive& archive, AttentionKind& kind);
void transfer(const Archive& archive, Metric& metric);
void transfer(const Archive& archive, HeadLayout& layout);
void transfer(const Archive& archive, LayerId& layer);
void transfer(const Archive& archive, Cut& cut);
void transfer(const Archive& archive, Ablation& ablation);
void transfer(const Archive& archive, AblationRequest& request);
void transfer(const Archive& archive, Place& place);
void transfer(const Archive& archive, HeadMask& mask);
void transfer(const Archive& archive, DecodingOptions& decoding);
void transfer(const Archive& archive, DataRequest& request);
void transfer(const Archive& archive, OpenRequest& request);
void transfer(const Archive& archive, Slice& slice);
void transfer(const Archive& archive, Estimate& estimate);
void transfer(const Archive& archive, Evaluation& evaluation);
void transfer(const Archive& archive, HeadScores& scores);
void transfer(const Archive& archive, Headline& headline);

// studyfields.cpp
void transfer(const Archive& archive, PruningData& data);
/// All but the sets, which the context has.
void transfer(const Archive& archive, Study& study);
/// The field of a result's set, which must have one.
void transferSet(const Archive& archive, WorkspaceHandle& set, const char* key = "set");

} // namespace headscope
