#include "engine/core/heldout.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/core/workspaceinfo.h"

#include <algorithm>
#include <utility>

namespace headscope {
namespace {

/// 48 bits, which any reader of JSON keeps exact.
std::uint64_t shortKey(std::uint64_t hash) {
    return hash >> 16;
}

std::uint64_t keyOfRow(const WorkspaceInfo& set, std::size_t index) {
    return shortKey(scrambled(set.examples[index].key ^ scrambled(index)));
}

TextSet setOfKeys(TextSet::Keys keys) {
    if (keys.empty())
        return {};
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    return {{std::make_shared<const TextSet::Keys>(std::move(keys))}};
}

bool holdsKey(const TextSet& texts, std::uint64_t key) {
    return std::ranges::any_of(texts.parts, [key](const auto& keys) { return std::ranges::binary_search(*keys, key); });
}

} // namespace

TextSet TextSet::operator+(const TextSet& other) const {
    auto sum = *this;
    for (const auto& keys : other.parts)
        if (std::ranges::none_of(parts, [&keys](const auto& own) { return *own == *keys; }))
            sum.parts.push_back(keys);
    sum.files.insert(sum.files.end(), other.files.begin(), other.files.end());
    return sum;
}

std::uint64_t keyOfText(const Example& example, int window) {
    const auto plain = [](const std::string& text) { return asciiLower(trimmed(text)); };
    auto first = hashOfText(plain(example.text)) + static_cast<std::uint64_t>(window);
    // A sum, since the choices may be shuffled. A query is one example whatever its passages.
    for (std::size_t choice = 0; choice < example.choices.size() && example.scores.empty(); ++choice)
        first += hashOfText(plain(example.choices[choice]));
    // Many conversations end on "Thanks" or "Go on".
    for (std::size_t turn = 0; turn + 2 < example.messages.size(); ++turn)
        if (example.messages[turn].role != "system")
            first = hashOfText(plain(example.messages[turn].content), first);
    return shortKey(hashOfText(plain(example.pair.value_or("")), first));
}

TextSet textsOf(const WorkspaceInfo& set) {
    return textsOutside(set, std::vector<int>());
}

TextSet textsOutside(const WorkspaceInfo& set, const WorkspaceInfo& other) {
    const auto others = textsOf(other);
    TextSet::Keys keys;
    for (const auto& example : set.examples)
        if (!holdsKey(others, example.key))
            keys.push_back(example.key);
    return setOfKeys(std::move(keys));
}

TextSet textsOutside(const WorkspaceInfo& set, const std::vector<int>& examples) {
    std::vector<bool> isSpared(set.examples.size());
    TextSet::Keys keys;
    for (const int index : examples) {
        isSpared.at(index) = true;
        keys.push_back(set.examples[index].key);
    }
    const auto spared = setOfKeys(std::exchange(keys, {}));
    for (std::size_t index = 0; index < isSpared.size(); ++index)
        if (const auto key = set.examples[index].key; !isSpared[index])
            keys.push_back(holdsKey(spared, key) ? keyOfRow(set, index) : key);
    return setOfKeys(std::move(keys));
}

Overlap overlapOf(const WorkspaceInfo& set, const TextSet& used) {
    const bool isNamed = std::ranges::any_of(used.files, [&own = set.request.data.path](const auto& file) {
        std::error_code missing;
        return file == own || std::filesystem::equivalent(file, own, missing);
    });
    Overlap overlap{std::vector<bool>(set.examples.size())};
    for (std::size_t index = 0; index < set.examples.size() && !used.isEmpty(); ++index) {
        if (isNamed || holdsKey(used, set.examples[index].key) || holdsKey(used, keyOfRow(set, index))) {
            overlap.isShared[index] = true;
            ++overlap.shared;
        }
    }
    return overlap;
}

std::string heldOutWarning(const WorkspaceInfo& second, const WorkspaceInfo& first, const TextSet& reference) {
    const auto overlap = overlapOf(second, textsOf(first) + reference);
    return overlap.isHeldOut()
               ? ""
               : concat(dataName(second), " is not held out: ", overlap.shared, " of its ", second.examples.size(),
                        " texts are in --data", reference.isEmpty() ? "." : " or the reference set.");
}

} // namespace headscope
