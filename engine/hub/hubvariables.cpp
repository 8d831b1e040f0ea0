#include "engine/hub/hubvariables.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <pwd.h>
#include <regex>

namespace headscope {
namespace {

std::string withHomeFolder(const std::string& path) {
    if (!path.starts_with('~'))
        return path;
    const auto end = std::min(path.find('/'), path.size());
    if (end == 1)
        return environmentVariable("HOME") + path.substr(end);
    const auto* user = getpwnam(path.substr(1, end - 1).c_str());
    return user ? user->pw_dir + path.substr(end) : path;
}

std::string withVariables(std::string rest) {
    static const std::regex variable(R"(\$(?:(\w+)|\{([^}]*)\}))");
    std::string expanded;
    for (std::smatch found; std::regex_search(rest, found, variable); rest = found.suffix()) {
        const char* value = std::getenv(found.str(found[1].matched ? 1 : 2).c_str());
        expanded.append(found.prefix()).append(value ? value : found.str());
    }
    return expanded + rest;
}

} // namespace

bool isVariableOn(const char* name) {
    const auto value = asciiLower(environmentVariable(name));
    return value == "1" || value == "on" || value == "yes" || value == "true";
}

std::filesystem::path pathVariable(const char* name) {
    return withVariables(withHomeFolder(environmentVariable(name)));
}

std::chrono::seconds timeoutVariable(const char* name) {
    constexpr int usual = 10;
    const auto text = trimmed(environmentVariable(name));
    const auto seconds = text.empty() ? 0 : parseInteger(text).value_or(-1);
    if (seconds < 0)
        throw InputError(name, " takes a whole number of seconds, not '", excerpt(text), "'.");
    return std::chrono::seconds(seconds == 0 ? usual : seconds);
}

} // namespace headscope
