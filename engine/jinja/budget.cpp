#include "engine/jinja/budget.h"

namespace headscope::jinja {
namespace {

struct Spending {
    /// Not while parsing: a template's constants are bounded by its size, and any thread may free them.
    bool isCounted = false;
    std::size_t steps = 0;
    std::size_t bytes = 0;
};

thread_local Spending spending;

} // namespace

Budget::Budget() {
    spending = {.isCounted = true};
}

Budget::~Budget() {
    spending = {};
}

void spend(std::size_t steps) {
    if (!spending.isCounted)
        return;
    if (steps > mostSteps - spending.steps)
        throw InputError("the template takes more than ", mostSteps / 1'000'000, " million steps");
    spending.steps += steps;
}

Reservation::~Reservation() {
    spending.bytes -= m_bytes;
}

void Reservation::grow(std::size_t bytes) {
    if (!spending.isCounted)
        return;
    if (bytes > mostMemory - spending.bytes)
        throw InputError("the template needs more than ", mostMemory / mebibyte, " MiB of memory");
    spending.bytes += bytes;
    m_bytes += bytes;
}

Descent::Descent(int& depth, int deepest, const char* what) : m_depth(depth) {
    if (depth >= deepest)
        throw InputError(what, " are nested more than ", deepest, " deep");
    ++depth;
}

void checkTextSize(std::size_t bytes) {
    if (bytes > longestText)
        throw InputError("the template makes a text of more than ", longestText / mebibyte, " MiB");
}

TextBuilder& TextBuilder::operator<<(std::string_view text) {
    checkTextSize(m_text.size() + text.size());
    spend(1 + text.size() / copiedPerStep);
    m_reservation.grow(text.size());
    m_text += text;
    return *this;
}

} // namespace headscope::jinja
