#pragma once

namespace headscope {

/// How jobs trade the time to their first figures against the time to their last. Results are the same.
enum class Pace {
    /// Short steps and running estimates.
    Interactive,
    /// Large batches, and only the final result.
    Throughput
};

} // namespace headscope
