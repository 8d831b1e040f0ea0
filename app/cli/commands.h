#pragma once

#include "app/cli/options.h"

#include <nlohmann/json.hpp>

namespace headscope::cli {

using Json = nlohmann::ordered_json;

/// A command's answer, for programs and for people.
struct Report {
    Json json;
    std::string text;
    /// It is printed all the same, and the status is 1.
    bool hasFailed = false;
    /// Likewise, with the status of an interrupt.
    bool wasInterrupted = false;
};

using Action = std::function<Report(const Arguments&)>;

struct Command {
    const char* name;
    const char* summary;
    const char* example;
    /// Declares the options, and returns what runs once they are parsed.
    Action (*declare)(Options&);
    /// Whether ranks share its work.
    bool isParallel = false;
};

/// In the order of the help.
std::vector<Command> allCommands();

template <typename Value>
Json valueOrNull(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

} // namespace headscope::cli
