#pragma once

#include <chrono>
#include <filesystem>

/// Environment variables, read as huggingface_hub reads them.
namespace headscope {

bool isVariableOn(const char* name);
/// With a leading ~ and each $NAME or ${NAME} that is set expanded. Empty if it is unset.
std::filesystem::path pathVariable(const char* name);
/// Ten seconds if it is unset or zero. Throws InputError if it is no whole number.
std::chrono::seconds timeoutVariable(const char* name);

} // namespace headscope
