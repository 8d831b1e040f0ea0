#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace headscope::test {

/// Damages files. A seed gives the same damage with any standard library.
class Mutator {
public:
    explicit Mutator(std::uint64_t seed) : m_engine(seed) {}

    /// From zero to `bound` - 1; zero if `bound` is.
    std::uint64_t below(std::uint64_t bound) { return bound == 0 ? 0 : m_engine() % bound; }
    bool oneIn(std::uint64_t count) { return below(count) == 0; }
    template <typename Items>
    const auto& pick(const Items& items) {
        return items[below(std::size(items))];
    }

    /// One change, of a kind that suits the file's name.
    void mutate(const std::string& name, std::string& bytes);

private:
    std::size_t place(const std::string& bytes);
    void changeBytes(std::string& bytes);
    void changeBinaryLength(std::string& bytes);
    void changeDecimalNumber(std::string& bytes);
    void insertSyntax(std::string& bytes);
    void changePickleOperand(std::string& bytes);
    void changeJsonValue(std::string& text);
    void changeSafetensorsHeader(std::string& bytes);

    std::mt19937_64 m_engine;
};

} // namespace headscope::test
