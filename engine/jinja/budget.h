#pragma once

#include "engine/core/errors.h"

#include <cstddef>
#include <string_view>

namespace headscope::jinja {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t longestSource = mebibyte;
constexpr std::size_t longestName = 200;
/// Of any string, and so of the output.
constexpr std::size_t longestText = 64 * mebibyte;
constexpr std::size_t mostMemory = 256 * mebibyte;
constexpr std::size_t mostSteps = 20'000'000;
/// As in Jinja's sandbox.
constexpr std::size_t longestRange = 100'000;
/// Of tags and brackets in the source, and of lists and dicts in a value.
constexpr int deepestNesting = 100;
/// Each link of a chain such as a + b + c is a level.
constexpr int tallestExpression = 300;
/// Of tags, expressions and macro calls together, while rendering.
constexpr int deepestEvaluation = 1000;

/// Bytes that a step pays for, so that all steps take about equally long.
constexpr std::size_t copiedPerStep = 256;
constexpr std::size_t scannedPerStep = 32;
constexpr std::size_t decodedPerStep = 4;

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... feature) {
    throw InputError("Headscope does not support ", feature..., " in templates");
}

/// While it lives, counts the steps and the memory of its thread. It must outlive the values made meanwhile.
class Budget {
public:
    Budget();
    ~Budget();
    Budget(const Budget&) = delete;
    Budget& operator=(const Budget&) = delete;
};

void spend(std::size_t steps);

/// Memory that counts against the budget until this is destroyed.
class Reservation {
public:
    explicit Reservation(std::size_t bytes = 0) { grow(bytes); }
    ~Reservation();
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;

    void grow(std::size_t bytes);

private:
    std::size_t m_bytes = 0;
};

/// One level of recursion.
class Descent {
public:
    Descent(int& depth, int deepest, const char* what);
    ~Descent() { --m_depth; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

private:
    int& m_depth;
};

void checkTextSize(std::size_t bytes);

/// A string that pays before it grows.
class TextBuilder {
public:
    TextBuilder& operator<<(std::string_view text);
    std::string take() { return std::move(m_text); }

private:
    std::string m_text;
    Reservation m_reservation;
};

} // namespace headscope::jinja
