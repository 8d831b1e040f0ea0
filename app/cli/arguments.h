#pragma once

#include "engine/core/requests.h"

namespace headscope::cli {

/// Everything that the command line can say. Each command reads its own part.
struct Arguments {
    OpenRequest open;
    std::optional<std::string> off;
    DecodingOptions decoding;
    int threads = 0;
    bool json = false;

    std::string text;
    std::optional<std::string> pair;
    std::vector<Metric> metrics;
    std::filesystem::path hypotheses;
    /// --outputs, --csv or --out.
    std::filesystem::path output;
    ScoreRequest score;
    bool raw = false;
    std::string shownHeads;

    HeadMask mask(const HeadLayout& layout) const { return HeadMask::parse(off.value_or(""), layout); }
};

} // namespace headscope::cli
