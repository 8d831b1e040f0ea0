#include "engine/text/trie.h"

#include <queue>
#include <span>

namespace headscope {

Trie::Trie(std::vector<Entry> entries) : m_nodes(1) {
    std::ranges::stable_sort(entries, {}, &Entry::key);
    struct Branch {
        std::span<const Entry> entries;
        std::size_t depth = 0;
    };
    std::queue<Branch> branches;
    branches.push({entries});
    for (std::size_t node = 0; !branches.empty(); ++node, branches.pop()) {
        auto rest = branches.front().entries;
        const auto depth = branches.front().depth;
        for (; !rest.empty() && rest.front().key.size() == depth; rest = rest.subspan(1))
            m_nodes[node].value = static_cast<std::int32_t>(rest.front().value);
        m_nodes[node].firstChild = static_cast<std::uint32_t>(m_nodes.size());
        while (!rest.empty()) {
            const char byte = rest.front().key[depth];
            const auto end = std::ranges::find_if(rest, [&](const Entry& entry) { return entry.key[depth] != byte; });
            branches.push({{rest.begin(), end}, depth + 1});
            m_nodes.push_back({.byte = static_cast<unsigned char>(byte)});
            ++m_nodes[node].childCount;
            rest = {end, rest.end()};
        }
    }
}

std::optional<Trie::Entry> Trie::longestPrefix(std::string_view text) const {
    std::optional<Entry> longest;
    forEachPrefix(text, [&longest](const Entry& entry) { longest = entry; });
    return longest;
}

} // namespace headscope
