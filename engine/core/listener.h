#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/errors.h"
#include "engine/core/labeloffer.h"

#include <cstdint>
#include <functional>
#include <optional>

namespace headscope {

struct Progress {
    std::string activity;
    std::int64_t done = 0;
    std::int64_t total = 0; ///< Zero where unknown.
};

using ProgressCallback = std::function<void(const Progress&)>;

struct Ending {
    enum class Status { Done, Cancelled, BadInput, Failed };
    Status status = Status::Done;
    std::string message;
    /// Set if opening failed on labels, and may be tried again with these.
    std::optional<LabelOffer> labelOffer;

    /// Throws again what ended the work.
    void requireDone() const {
        switch (status) {
        case Status::Done: return;
        case Status::Cancelled: throw Cancelled();
        case Status::BadInput: throw InputError(message);
        case Status::Failed: throw std::runtime_error(message);
        }
    }
};

/// Callbacks of one request, all called on an engine thread. `ended` comes last, exactly once.
template <typename Result>
struct Listener {
    std::function<void(Result)> result = [](const Result&) {};
    ProgressCallback progress = [](const Progress&) {};
    std::function<void(const Ending&)> ended = [](const Ending&) {};
};

} // namespace headscope
