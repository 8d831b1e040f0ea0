#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/text/bytes.h"
#include "engine/text/splitters.h"

#include <queue>
#include <utility>

namespace headscope {
namespace {

/// Starts from a word's characters, and merges the neighbours of the best rank for as long as there are any.
class Bpe {
public:
    Bpe(std::shared_ptr<const Vocabulary> vocabulary, const BpePieces& pieces, BpeOptions options)
        : m_vocabulary(std::move(vocabulary)), m_options(std::move(options)) {
        const auto idOf = [&](const std::string& piece) {
            if (const auto id = m_vocabulary->find(piece))
                return *id;
            throw InputError(pieces.origin.string(), ": a merge needs the piece '", excerpt(piece),
                             "', which the vocabulary lacks. Copy the model's tokenizer files again.");
        };
        m_merges.reserve(pieces.merges.size());
        std::size_t rank = 0;
        for (const auto& [left, right] : pieces.merges)
            m_merges[keyOf(idOf(left), idOf(right))] = {rank++, idOf(left + right)};
    }

    void operator()(std::string_view word, TokenIds& ids) const {
        if (const auto whole = m_options.prefersWholeWords ? m_vocabulary->find(std::string(word)) : std::nullopt)
            ids.push_back(*whole);
        else
            appendMerged(charactersOf(word), ids);
    }

private:
    struct Merge {
        std::size_t rank = 0;
        TokenId result = 0;
    };

    static std::uint64_t keyOf(TokenId left, TokenId right) { return static_cast<std::uint64_t>(left) << 32 | right; }

    TokenIds charactersOf(std::string_view word) const {
        TokenIds ids;
        // As in the tokenizers library, an unknown token waits for the next known character, even past bytes.
        bool owesUnknown = false;
        const auto settle = [&] {
            if (std::exchange(owesUnknown, false))
                ids.push_back(m_vocabulary->require(*m_options.unknown));
        };
        while (!word.empty()) {
            const auto character = characterAt(word, 0);
            word.remove_prefix(character.size());
            if (const auto id = m_vocabulary->find(std::string(character))) {
                settle();
                ids.push_back(*id);
                continue;
            }
            const auto bytes = m_options.fallsBackOnBytes ? fallbackBytes(character, *m_vocabulary) : TokenIds();
            ids.insert(ids.end(), bytes.begin(), bytes.end());
            if (bytes.empty() && m_options.unknown) {
                if (!m_options.fusesUnknowns)
                    settle();
                owesUnknown = true;
            }
        }
        settle();
        return ids;
    }

    /// The symbols are a linked list, and the merges wait in a heap, so that a long word takes n log n.
    void appendMerged(TokenIds symbols, TokenIds& ids) const {
        constexpr TokenId absorbed = -1;
        const auto count = std::ssize(symbols);
        std::vector<std::ptrdiff_t> previous(count), next(count);
        using Candidate = std::tuple<std::size_t, std::ptrdiff_t, TokenId>; // Rank, place, result.
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
        const auto mergeAt = [&](std::ptrdiff_t left) -> const Merge* {
            if (left < 0 || symbols[left] == absorbed || next[left] == count)
                return nullptr;
            const auto found = m_merges.find(keyOf(symbols[left], symbols[next[left]]));
            return found == m_merges.end() ? nullptr : &found->second;
        };
        const auto consider = [&](std::ptrdiff_t left) {
            if (const auto* merge = mergeAt(left))
                candidates.emplace(merge->rank, left, merge->result);
        };

        for (std::ptrdiff_t place = 0; place < count; ++place) {
            previous[place] = place - 1;
            next[place] = place + 1;
            consider(place);
        }
        while (!candidates.empty()) {
            const auto [rank, left, result] = candidates.top();
            candidates.pop();
            if (const auto* merge = mergeAt(left); !merge || merge->result != result)
                continue;
            symbols[left] = result;
            symbols[next[left]] = absorbed;
            next[left] = next[next[left]];
            if (next[left] < count)
                previous[next[left]] = left;
            consider(previous[left]);
            consider(left);
        }
        for (std::ptrdiff_t place = 0; place < count; place = next[place])
            ids.push_back(symbols[place]);
    }

    std::shared_ptr<const Vocabulary> m_vocabulary;
    BpeOptions m_options;
    std::unordered_map<std::uint64_t, Merge> m_merges;
};

} // namespace

Splitter bpeSplitter(BpePieces pieces, const BpeOptions& options) {
    const auto vocabulary = std::make_shared<const Vocabulary>(std::move(pieces.vocabulary));
    return {vocabulary, vocabulary->count(), Bpe(vocabulary, pieces, options), true};
}

} // namespace headscope
