#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace headscope {

/// Finds the keys with which a text begins, in a time that does not depend on how many there are.
class Trie {
public:
    struct Entry {
        std::string_view key;
        std::int64_t value = 0; ///< Not negative.
    };

    /// Of equal keys the last counts. An empty key is never found.
    explicit Trie(std::vector<Entry> entries = {});

    /// Shortest first.
    template <typename Visit>
    void forEachPrefix(std::string_view text, Visit visit) const {
        auto node = m_nodes.begin();
        for (std::size_t length = 1; length <= text.size(); ++length) {
            const auto byte = static_cast<unsigned char>(text[length - 1]);
            const auto first = m_nodes.begin() + node->firstChild;
            const auto end = first + node->childCount;
            node = std::ranges::lower_bound(first, end, byte, {}, &Node::byte);
            if (node == end || node->byte != byte)
                return;
            if (node->value >= 0)
                visit(Entry{text.substr(0, length), node->value});
        }
    }

    std::optional<Entry> longestPrefix(std::string_view text) const;

private:
    struct Node {
        std::int32_t value = -1;
        std::uint32_t firstChild = 0;
        std::uint16_t childCount = 0;
        unsigned char byte = 0;
    };

    std::vector<Node> m_nodes; ///< Breadth first, so that a node's children lie together, ordered by their bytes.
};

} // namespace headscope
