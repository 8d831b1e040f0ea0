#pragma once

#include "app/cli/arguments.h"

#include <nlohmann/json.hpp>

namespace headscope::cli {

using Json = nlohmann::ordered_json;

/// A command's answer, for programs and for people.
struct Report {
    Json json;
    std::string text;
};

using Command = Report (*)(const Arguments&);

Report runTokenize(const Arguments& arguments);
Report runEval(const Arguments& arguments);
Report runScore(const Arguments& arguments);
Report runHeads(const Arguments& arguments);
Report runAttention(const Arguments& arguments);
Report runExport(const Arguments& arguments);

template <typename Value>
Json valueOrNull(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

} // namespace headscope::cli
