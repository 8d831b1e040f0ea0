#include "app/cli/keptrun.h"

#include "engine/core/hashing.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {

std::filesystem::path keptRunOf(const Arguments& arguments, Shapes shapes) {
    const std::set<std::string> outputOptions{"--cache",     "--csv",  "--format", "--json",
                                              "--keep-type", "--int8", "--out",    "--threads"};
    auto given = arguments.given;
    if (shapes != Shapes::Any)
        given["--shapes"] = {std::string(shapesName(shapes))};
    auto key = hashOfText(std::filesystem::current_path().string());
    for (const auto& [option, values] : given)
        if (!outputOptions.contains(option))
            key = hashOfText(option + ' ' + join(values, " "), key);
    return stateFolder() / fmt::format("{}{:012x}.headscope", keptRunPrefix, key >> 16);
}

} // namespace headscope::cli
