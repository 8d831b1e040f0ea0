#include "engine/text/pipeline.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"

namespace headscope {

Stages Stages::read(const Config& description) {
    const auto isByteLevel = [](const Config& stage) { return stage["type"].text() == "ByteLevel"; };
    return {.normalise = readNormaliser(description["normalizer"]),
            .preTokenize = readPreTokenizer(description["pre_tokenizer"]),
            .decode = readDecoder(description["decoder"]),
            .spellsBytes = std::ranges::any_of(stagesOf(description["pre_tokenizer"], "pretokenizers"), isByteLevel)};
}

Pipeline::Pipeline(Stages stages, Splitter splitter, const std::vector<AddedToken>& added)
    : m_stages(std::move(stages)), m_splitter(std::move(splitter)), m_vocabulary(*m_splitter.vocabulary) {
    std::vector<AddedToken> raw, normalised;
    for (const auto& token : added) {
        m_vocabulary.add(token.content, token.id);
        auto& sought = (token.matchesNormalisedText ? normalised : raw).emplace_back(token);
        if (token.matchesNormalisedText)
            sought.content = m_stages.normalise(token.content);
        if (sought.content != token.content)
            m_changedTokens[token.id] = sought.content;
        else if (token.isSpecial)
            m_specialIds.insert(token.id);
    }
    m_inRawText = AddedTokenFinder(std::move(raw), m_stages.isSpace);
    m_inNormalisedText = AddedTokenFinder(std::move(normalised), m_stages.isSpace);
}

TokenIds Pipeline::encode(std::string_view text) const {
    if (!isValidUtf8(text))
        throw InputError("The text is not UTF-8. Convert it to UTF-8.");
    TokenIds ids;
    for (const auto& raw : m_inRawText.cut(text)) {
        if (raw.id) {
            ids.push_back(*raw.id);
            continue;
        }
        const auto normalised = m_stages.normalise(std::string(raw.text));
        for (const auto& stretch : m_inNormalisedText.cut(normalised)) {
            if (stretch.id) {
                ids.push_back(*stretch.id);
                continue;
            }
            const bool startsText = raw.text.data() == text.data() && stretch.text.data() == normalised.data();
            for (const auto& word : m_stages.preTokenize({{std::string(stretch.text), startsText}}))
                m_splitter.split(word.text, ids);
        }
    }
    return ids;
}

std::string Pipeline::decode(const TokenIds& ids) const {
    Pieces pieces;
    for (const auto id : ids) {
        auto text = piece(id);
        if (!text.empty() && !m_specialIds.contains(id))
            pieces.push_back(std::move(text));
    }
    return join(m_stages.decode(std::move(pieces)), "");
}

std::string Pipeline::piece(TokenId id) const {
    if (const auto changed = m_changedTokens.find(id); changed != m_changedTokens.end())
        return changed->second;
    const auto text = m_vocabulary.piece(id);
    return text.empty() ? m_stages.sparePiece : text;
}

std::string Pipeline::bytesOf(TokenId id) const {
    const auto text = piece(id);
    if (m_stages.spellsBytes)
        return m_splitter.vocabulary->find(text) ? unspellBytes(text) : text;
    const auto byte = byteOfPiece(text);
    return byte ? std::string(1, *byte) : text;
}

} // namespace headscope
