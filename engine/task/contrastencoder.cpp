#include "engine/task/contrastencoder.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"
#include "engine/text/coderanges.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utf8proc.h>

namespace headscope {
namespace {

/// Leaves a row out. The message completes "Rows left out because".
class Unusable : public InputError {
public:
    using InputError::InputError;
};

using CodePoint = utf8proc_int32_t;

CodePoint firstCharacter(std::string_view text) {
    return text.empty() ? 0 : static_cast<CodePoint>(takeCharacter(text));
}

CodePoint lastCharacter(std::string_view text) {
    auto start = text.empty() ? 0 : text.size() - 1;
    while (start > 0 && continuesCharacter(text[start]))
        --start;
    return firstCharacter(text.substr(start));
}

bool isDigit(CodePoint point) {
    return utf8proc_category(point) == UTF8PROC_CATEGORY_ND;
}

/// A letter or a mark of a script that puts spaces between words.
bool isSpacedLetter(CodePoint point) {
    // Thai to Burmese, Khmer, Chinese and Japanese.
    constexpr std::array<CodeRange, 6> unspaced{
        {{0x0E00, 0x109F}, {0x1780, 0x17FF}, {0x2E80, 0x9FFF}, {0xF900, 0xFAFF}, {0xFF00, 0xFFEF}, {0x20000, 0x3FFFF}}};
    const auto category = utf8proc_category(point);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME && !isIn(unspaced, point);
}

/// Whether a writer would put a space between the two. "17" and "45" make one number, and so do "3." and "14".
bool lacksSpace(std::string_view prompt, std::string_view answer) {
    const auto last = lastCharacter(prompt);
    const auto first = firstCharacter(answer);
    const bool closesClause =
        std::u32string_view(U".,;:!?)\u201D").find(static_cast<char32_t>(last)) != std::u32string_view::npos ||
        (last == '"' && std::ranges::count(prompt, '"') % 2 == 0);
    if (isDigit(first))
        return isSpacedLetter(last) || (closesClause && !isDigit(lastCharacter(prompt.substr(0, prompt.size() - 1))));
    return isSpacedLetter(first) && (isSpacedLetter(last) || isDigit(last) || closesClause);
}

template <typename First, typename Second>
std::int64_t sharedStart(const First& first, const Second& second) {
    return std::ranges::mismatch(first, second).in1 - first.begin();
}

Encoding leadingPart(Encoding encoding, std::int64_t tokens) {
    encoding.ids.resize(tokens);
    encoding.segments.resize(tokens);
    encoding.isContent.resize(tokens);
    return encoding;
}

/// The right answer's, then the wrong one's.
template <typename Value>
using Both = std::array<Value, 2>;

class ContrastEncoder {
public:
    /// With `hasOneAnswer`, the contrast gives the right one twice.
    ContrastEncoder(const InputEncoder& encoder, Task task, bool hasOneAnswer = false)
        : m_encoder(encoder), m_isMasked(task->fillsMasks), m_hasOneAnswer(hasOneAnswer) {}

    Both<EncodedExample> encode(const std::string& prompt, const Contrast& contrast) {
        const auto [before, after] = splitAtAnswer(prompt);
        const auto stem = withoutClosing(tokensOf(before.substr(0, before.find_last_not_of(' ') + 1))).ids;
        const Both<std::string> answered{joined(before, contrast.right), joined(before, contrast.wrong)};
        Both<Encoding> wholes;
        // Both answers take the place of the same tokens: all between the first `start` and the last `tail`.
        auto start = std::ssize(stem);
        auto tail = std::numeric_limits<std::int64_t>::max();
        for (const int side : {0, 1}) {
            wholes[side] = m_isMasked ? tokensOf(answered[side] + after) : withoutClosing(tokensOf(answered[side]));
            start = std::min(start, sharedStart(stem, wholes[side].ids));
            tail = std::min(tail, m_isMasked ? tokensAfter(answered[side], wholes[side]) : 0);
        }
        tail = std::min(tail, sharedStart(std::views::reverse(wholes[0].ids), std::views::reverse(wholes[1].ids)));
        if (wholes[0].ids == wholes[1].ids && !m_hasOneAnswer)
            throw Unusable("both answers give the same tokens");
        if (start + tail >= std::min(wholes[0].size(), wholes[1].size()))
            throw Unusable("an answer gives no token");
        if (start == 0 && !m_isMasked)
            throw Unusable("no token comes before the answer (--start-token adds one)");
        if (start < std::ssize(stem))
            remarks.emplace(mergeRemark);
        Both<EncodedExample> sides{predicting(std::move(wholes[0]), start, tail),
                                   predicting(std::move(wholes[1]), start, tail)};
        for (auto& side : sides) {
            const auto& ids = side.source.ids;
            side.source.prompt = std::make_shared<const Prompt>(
                Prompt{{ids.begin(), m_isMasked ? ids.end() : ids.begin() + start}, contrast.right, contrast.wrong});
        }
        return sides;
    }

    std::set<std::string> remarks;

private:
    static constexpr std::string_view mergeRemark =
        "Rows where an answer and the prompt merge into one token, which counts as the answer's";

    std::pair<std::string, std::string> splitAtAnswer(const std::string& prompt) const {
        if (!m_isMasked)
            return {prompt, ""};
        const auto mask = m_encoder.tokenizer().vocabulary(Side::Source).piece(*m_encoder.tokenizer().maskToken());
        const auto at = prompt.find(mask);
        if (at == std::string::npos || at != prompt.rfind(mask))
            throw Unusable("a prompt does not hold this model's mask token, ", mask, ", exactly once");
        return {prompt.substr(0, at), prompt.substr(at + mask.size())};
    }

    std::string joined(const std::string& before, std::string answer) {
        if (answer.ends_with(' ')) {
            remarks.emplace("Rows where an answer ends in a space, which is dropped");
            answer.erase(answer.find_last_not_of(' ') + 1);
        }
        if (before.ends_with(' ') && !m_isMasked)
            remarks.emplace("Prompts that end in a space, which is tokenised with the answer");
        if (before.ends_with(' ') && answer.starts_with(' ')) {
            remarks.emplace("Rows with a space both after the prompt and before an answer, read as one");
            return before + answer.substr(1);
        }
        if (m_isMasked || before.ends_with(' ') || answer.starts_with(' '))
            return before + answer;
        if (!lacksSpace(before, answer)) {
            remarks.emplace("Rows where an answer follows the prompt without a space");
            return before + answer;
        }
        remarks.emplace("Rows in which a space was put between the prompt and an answer");
        return before + ' ' + answer;
    }

    Encoding tokensOf(const std::string& text) const {
        auto encoding = m_encoder.encodeSource(text);
        if (encoding.wasTruncated)
            throw Unusable("they are longer than the limit of ", m_encoder.maxTokens(), " tokens");
        return encoding;
    }

    /// Without what the tokenizer puts after every text.
    Encoding withoutClosing(Encoding encoding) const {
        const auto tokens = encoding.size() - m_closingTokens;
        return leadingPart(std::move(encoding), std::max<std::int64_t>(0, tokens));
    }

    std::int64_t countClosingTokens() const {
        const auto isContent = m_encoder.tokenizer().encode("a").isContent;
        return std::find(isContent.rbegin(), isContent.rend(), true) - isContent.rbegin();
    }

    /// How many of the whole text's tokens lie wholly behind its beginning, `answered`.
    std::int64_t tokensAfter(const std::string& answered, const Encoding& whole) {
        const auto own = withoutClosing(tokensOf(answered)).ids;
        const auto shared = sharedStart(own, whole.ids);
        if (shared == std::ssize(own))
            return whole.size() - shared;
        remarks.emplace(mergeRemark);
        return std::max<std::int64_t>(m_closingTokens, whole.size() - shared - 1);
    }

    /// A masked model sees a mask for each of the answer's tokens. A causal one reads all but the last.
    EncodedExample predicting(Encoding whole, std::int64_t start, std::int64_t tail) const {
        EncodedExample example;
        for (auto position = start; position < whole.size() - tail; ++position) {
            if (const auto name = asciiLower(m_encoder.spelling(whole.ids[position]));
                name == "<unk>" || name == "[unk]")
                throw Unusable("an answer holds a character that the vocabulary lacks");
            example.target.push_back(whole.ids[position]);
            example.positions.push_back(m_isMasked ? position : position - 1);
            if (m_isMasked)
                whole.ids[position] = *m_encoder.tokenizer().maskToken();
        }
        const auto read = m_isMasked ? whole.size() : whole.size() - 1;
        example.source = leadingPart(std::move(whole), read);
        return example;
    }

    const InputEncoder& m_encoder;
    bool m_isMasked;
    bool m_hasOneAnswer;
    std::int64_t m_closingTokens = countClosingTokens();
};

void addCorruption(Both<EncodedExample>& sides, Both<EncodedExample> corrupted) {
    for (const int side : {0, 1}) {
        if (corrupted[side].source.size() != sides[side].source.size() ||
            corrupted[side].positions != sides[side].positions)
            throw Unusable("the corrupted prompt has another number of tokens than the prompt, and patching goes ",
                           "position by position");
        sides[side].source.corruptedIds = std::move(corrupted[side].source.ids);
    }
}

EncodedExample combined(Both<EncodedExample> sides, std::set<std::string>& remarks) {
    auto [right, wrong] = std::move(sides);
    const auto shorter = std::min(right.target.size(), wrong.target.size());
    const std::size_t shared = sharedStart(right.target, wrong.target);
    if (shared == shorter)
        remarks.emplace("Rows where one answer's tokens begin the other's, which leaves little to compare");
    else if (right.target.size() != wrong.target.size())
        remarks.emplace("Rows whose answers differ in their number of tokens, which favours the shorter one");
    if (right.target.size() + wrong.target.size() > 2)
        remarks.emplace("Rows with an answer of several tokens, whose log-probabilities are summed");
    right.relation = Relation::Contrast;
    right.others = {{std::nullopt, std::move(wrong.target), std::move(wrong.positions), std::min(shared, shorter - 1)}};
    if (wrong.source.ids != right.source.ids)
        right.others.front().source = std::move(wrong.source);
    return std::move(right);
}

} // namespace

EncodedRow encodeContrast(const Example& example, const InputEncoder& encoder, Task task) {
    const auto& contrast = *example.contrast;
    try {
        ContrastEncoder own(encoder, task);
        auto sides = own.encode(example.text, contrast);
        auto remarks = own.remarks;
        if (contrast.corrupted)
            addCorruption(sides, own.encode(*contrast.corrupted, contrast));
        auto encoded = combined(std::move(sides), remarks);
        encoded.source.key = hashOf(encoder.encodeSource(example.text).ids);
        return {std::move(encoded), std::move(remarks)};
    } catch (const Unusable& reason) {
        return {std::nullopt, {concat("Rows left out because ", reason.what())}};
    }
}

EncodedExample encodeTypedContrast(const std::string& prompt, const Contrast& contrast, const InputEncoder& encoder) {
    const Contrast both{contrast.right, contrast.wrong.empty() ? contrast.right : contrast.wrong};
    try {
        ContrastEncoder own(encoder, encoder.architecture().task, contrast.wrong.empty());
        auto sides = own.encode(prompt, both);
        if (contrast.corrupted)
            addCorruption(sides, own.encode(*contrast.corrupted, both));
        return contrast.wrong.empty() ? std::move(sides[0]) : combined(std::move(sides), own.remarks);
    } catch (const Unusable& reason) {
        throw InputError("This prompt and its answers cannot be used, because ", reason.what(), '.');
    }
}

} // namespace headscope
