#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace headscope {

template <typename... Parts>
std::string concat(const Parts&... parts) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    (text << ... << parts);
    return text.str();
}

/// Something that the user can put right. The message names the cause and the remedy.
class InputError : public std::runtime_error {
public:
    template <typename... Parts>
    explicit InputError(const Parts&... parts) : std::runtime_error(concat(parts...)) {}
};

} // namespace headscope
