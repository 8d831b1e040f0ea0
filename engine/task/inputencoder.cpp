#include "engine/task/inputencoder.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/model/search/generationconfig.h"
#include "engine/text/tokenwords.h"
#include "engine/text/unicode.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace headscope {
namespace {

constexpr int maskedPercent = 15;
/// Released tokenizers may have a few tokens, such as <mask>, for which their model has no row.
constexpr TokenId spareTokens = 16;

std::int64_t firstContentOf(const Encoding& encoding) {
    return std::ranges::find(encoding.isContent, true) - encoding.isContent.begin();
}

std::optional<TokenId> namedStartToken(const Checkpoint& checkpoint, const Tokenizer& tokenizer, const Config& config) {
    const auto& vocabulary = tokenizer.vocabulary(Side::Source);
    const auto named = Config::readIfPresent(checkpoint.tokenizer / "tokenizer_config.json")["bos_token"];
    if (const auto piece = named.isObject() ? named["content"] : named; piece.isText())
        if (const auto token = vocabulary.find(piece.text()))
            return token;
    const auto numbered = config["bos_token_id"];
    const auto token = numbered ? parseInteger(numbered.spelling()) : std::nullopt;
    return token && !vocabulary.piece(*token).empty() ? std::optional<TokenId>(*token) : std::nullopt;
}

} // namespace

std::shared_ptr<const Tokenizer> loadTokenizer(const Checkpoint& checkpoint, const ModelOptions& options) {
    return Tokenizer::load(checkpoint.tokenizer,
                           {Config::read(checkpoint.folder / "config.json")["model_type"].text(""),
                            options.sourceLanguage, options.targetLanguage});
}

void dropFirstTokens(Encoding& encoding, int count) {
    if (count <= 0)
        return;
    const auto drop = [count](auto& values) { values.erase(values.begin(), values.begin() + count); };
    drop(encoding.ids);
    drop(encoding.segments);
    drop(encoding.isContent);
    encoding.wasTruncated = true;
}

InputEncoder::InputEncoder(const Checkpoint& checkpoint, Architecture architecture, OpenRequest request)
    : m_checkpoint(checkpoint), m_architecture(std::move(architecture)), m_request(std::move(request)),
      m_tokenizer(loadTokenizer(checkpoint, m_request.modelOptions)) {
    checkVocabulary(checkpoint);
    adoptForcedLanguage(checkpoint);
    findStartToken(checkpoint);
    adoptUsualPrefixes();
    if (m_architecture.task->fillsMasks && !m_tokenizer->maskToken())
        throw InputError(checkpoint.tokenizer.string(), ": the tokenizer has no mask token, which a masked language ",
                         "model needs. Use the tokenizer that was saved with the model.");

    const int limit = m_architecture.maxTokens;
    const int asked = m_request.maxLength;
    // T5's tokenizer states a limit that the model does not have, and translations are not cut at it.
    const int usual = m_architecture.task->decodes
                          ? limit
                          : std::min(limit, m_architecture.usualTokens.value_or(m_tokenizer->maxTokens()));
    m_maxTokens = asked > 0 ? asked : usual;
    if (asked > limit && m_architecture.positions != Positions::RelativeBuckets) {
        m_maxTokens = limit;
        m_notes.push_back(concat("This model reads at most ", limit, " tokens, not the ", asked, " asked for."));
    }
}

void InputEncoder::checkVocabulary(const Checkpoint& checkpoint) {
    for (const auto side : {Side::Source, Side::Target}) {
        const auto tokens = m_tokenizer->vocabulary(side).size();
        const auto rows =
            (side == Side::Source ? m_architecture.inputStack() : m_architecture.outputStack()).vocabularySize;
        if (tokens > rows + spareTokens)
            throw InputError(checkpoint.tokenizer.string(), ": the tokenizer has ", tokens,
                             " tokens but the model only ", rows, ". Use the tokenizer that was saved with the model.");
        if (tokens < rows - rows / 10 && m_notes.empty())
            m_notes.push_back(concat("The tokenizer has only ", tokens, " tokens for the model's ", rows,
                                     ". Check that they belong together."));
    }
}

/// A multilingual translator that was fine-tuned for one language says so by the first token that it forces.
void InputEncoder::adoptForcedLanguage(const Checkpoint& checkpoint) {
    const auto languages = m_tokenizer->languages();
    auto options = m_request.modelOptions;
    if (languages.empty() && !(options.sourceLanguage + options.targetLanguage).empty())
        throw InputError("This model's tokenizer has no language codes. Leave out the source and target language; ",
                         "T5 and Marian take theirs as a prefix (--prefix).");
    if (languages.empty() || !options.targetLanguage.empty() || !m_architecture.hasBothStacks())
        return;
    for (const auto token : readGenerationConfig(checkpoint, m_architecture.decoder.vocabularySize).forcedFirst) {
        options.targetLanguage = replaceAll(m_tokenizer->vocabulary(Side::Target).piece(token), "__", "");
        if (std::ranges::count(languages, options.targetLanguage) > 0)
            m_tokenizer = loadTokenizer(checkpoint, options);
    }
    if (const auto token = m_tokenizer->targetLanguageToken())
        m_notes.push_back("The target language is the checkpoint's own: " + spelling(*token) + ".");
}

void InputEncoder::adoptUsualPrefixes() {
    if (m_request.prefix.empty())
        m_request.prefix = m_architecture.usualPrefix;
    else
        m_architecture.queryPrefix = m_request.prefix;
}

void InputEncoder::findStartToken(const Checkpoint& checkpoint) {
    if (!m_architecture.task->predictsNextToken) {
        if (m_request.startToken != StartToken::AsTokenizer)
            throw InputError("Only a causal language model has a start token to choose. Leave out --start-token.");
        return;
    }
    const auto framed = m_tokenizer->encode("a");
    m_tokenizerAddsStartToken = !framed.ids.empty() && !framed.isContent.front();
    m_startToken = m_tokenizerAddsStartToken ? framed.ids.front()
                                             : namedStartToken(checkpoint, *m_tokenizer, m_architecture.config);
    if (!m_startToken && m_request.startToken == StartToken::Add)
        throw InputError("This model has no start token: its files name no bos_token. Leave out --start-token, and ",
                         "give the token that you want as a prefix (--prefix).");
}

std::string InputEncoder::startTokenNote() const {
    if (!m_startToken)
        return "This model has no start token, so none is read.";
    const bool isAsTokenizer = m_request.startToken == StartToken::AsTokenizer;
    const bool isRead = isAsTokenizer ? m_tokenizerAddsStartToken : m_request.startToken == StartToken::Add;
    return concat("The start token ", spelling(*m_startToken), isRead ? " is read" : " is not read",
                  " before each text",
                  !isAsTokenizer ? ""
                  : isRead       ? ", since the tokenizer adds it"
                                 : ", since the tokenizer adds none",
                  " (--start-token).");
}

void InputEncoder::requireTargetLanguage() const {
    if (const auto languages = m_tokenizer->languages(); !languages.empty() && !m_tokenizer->targetLanguageToken())
        throw InputError("This model translates among ", languages.size(), " languages. Choose the source and the ",
                         "target (--source-lang, --target-lang) from: ", excerpt(join(languages, ", ")));
}

void InputEncoder::requireKnown(const Encoding& encoding, Side side) const {
    const auto& stack = side == Side::Source ? m_architecture.inputStack() : m_architecture.outputStack();
    for (const auto id : encoding.ids)
        if (id < 0 || id >= stack.vocabularySize)
            throw InputError("The text holds the token ", m_tokenizer->vocabulary(side).piece(id),
                             ", which the tokenizer has but the model does not. Remove it.");
}

Encoding InputEncoder::tokenize(const std::string& prefix, const std::string& text,
                                const std::optional<std::string>& pair, int maxTokens) const {
    const auto choice = m_request.startToken;
    const bool wantsOne = choice == StartToken::Add && !(prefix + text).starts_with(spelling(*m_startToken));
    const bool adds = wantsOne && !m_tokenizerAddsStartToken;
    const bool omits = !wantsOne && choice != StartToken::AsTokenizer && m_tokenizerAddsStartToken;
    const int room = adds ? maxTokens - 1 : maxTokens + (omits && maxTokens < INT_MAX ? 1 : 0);
    const auto cased = [this](const std::string& own) {
        return m_architecture.lowersCase ? encodeUtf8(lowerCase(decodeUtf8(own))) : own;
    };
    auto source = m_tokenizer->encode(cased(text), {Side::Source, cased(prefix), pair, room});
    if (adds) {
        source.ids.insert(source.ids.begin(), *m_startToken);
        source.segments.insert(source.segments.begin(), 0);
        source.isContent.insert(source.isContent.begin(), false);
    } else if (omits) {
        source.ids.erase(source.ids.begin());
        source.segments.erase(source.segments.begin());
        source.isContent.erase(source.isContent.begin());
    }
    return source;
}

Encoding InputEncoder::encodeSource(const std::string& text, const std::optional<std::string>& pair) const {
    return encodeAfter(m_request.prefix, text, pair);
}

Encoding InputEncoder::encodeQuery(const std::string& text) const {
    return encodeAfter(m_architecture.queryPrefix, text, {});
}

Encoding InputEncoder::encodePassage(const std::string& text) const {
    return encodeAfter(m_architecture.passagePrefix, text, {});
}

Encoding InputEncoder::encodeAfter(const std::string& prefix, const std::string& text,
                                   const std::optional<std::string>& pair) const {
    if (!prefix.empty() && !m_architecture.poolsPrefix)
        throw InputError("This embedder leaves its prompt out of the pooling (include_prompt), which is not supported. "
                         "Use it without a prefix, and without the prompts of config_sentence_transformers.json.");
    if (pair && !m_architecture.task->takesPairs)
        throw InputError("This model takes one text, not a pair.");
    auto source = tokenize(prefix, text, pair, m_maxTokens);
    if (source.wasTruncated && (source.size() > m_maxTokens || std::ranges::count(source.isContent, true) == 0))
        throw InputError("A limit of ", m_maxTokens, " tokens leaves no room for the text. Raise it (--max-length).");
    if (m_architecture.segmentCount == 1 && std::ranges::count(source.segments, 1) > 0)
        throw InputError("This model has one token type, so it takes no pairs. Choose one text column.");
    requireKnown(source, Side::Source);
    return source;
}

Encoding InputEncoder::encodeWhole(const std::string& text) const {
    auto whole = tokenize(m_request.prefix, text, {}, INT_MAX);
    requireKnown(whole, Side::Source);
    return whole;
}

Encoding InputEncoder::encodeBare(const std::string& text) const {
    auto bare = m_tokenizer->encodeBare(text);
    requireKnown(bare, Side::Source);
    return bare;
}

EncodedExample InputEncoder::encodeWords(const std::vector<std::string>& words, std::vector<std::size_t>& kept) const {
    if (!m_request.prefix.empty())
        throw InputError("A tagger reads its words alone. Leave out the prefix (--prefix).");
    std::vector<std::int64_t> firstTokens;
    EncodedExample example{.source = m_tokenizer->encodeWords(words, m_maxTokens, firstTokens)};
    requireKnown(example.source, Side::Source);
    for (std::size_t word = 0; word < words.size(); ++word) {
        if (firstTokens[word] < 0)
            continue;
        kept.push_back(word);
        example.words.push_back(words[word]);
        example.positions.push_back(firstTokens[word]);
    }
    example.target.resize(kept.size());
    return example;
}

void InputEncoder::keepEnd(Encoding& source, TokenIds& target, std::vector<std::int64_t>& positions) const {
    const auto excess = source.size() - m_maxTokens;
    if (excess <= 0)
        return;
    dropFirstTokens(source, excess);
    const auto lost = std::ranges::lower_bound(positions, excess) - positions.begin();
    target.erase(target.begin(), target.begin() + lost);
    positions.erase(positions.begin(), positions.begin() + lost);
    for (auto& position : positions)
        position -= excess;
}

EncodedExample InputEncoder::encode(const std::string& text, const std::optional<std::string>& pair) const {
    if (m_architecture.task->embeds && pair)
        return {.source = encodeSource(text), .others = {{encodeSource(*pair)}}};
    return withTargets(encodeSource(text, pair));
}

bool InputEncoder::readsInWindows() const {
    return m_architecture.task->predictsOwnText() && (m_request.maxLength == 0 || m_request.maxLength > m_maxTokens);
}

std::vector<EncodedExample> InputEncoder::encodeWindows(const std::string& text) const {
    const auto whole = encodeWhole(text);
    // A causal model reads on from the last token that it predicted. A masked one needs its frame around each window.
    const bool isCausal = m_architecture.task->predictsNextToken;
    const auto contentEnd = std::find(whole.isContent.rbegin(), whole.isContent.rend(), true).base();
    const int start = isCausal ? 0 : static_cast<int>(firstContentOf(whole));
    const int end = isCausal ? whole.size() : static_cast<int>(contentEnd - whole.isContent.begin());
    const int overlap = isCausal ? 1 : 0;
    const int room = m_maxTokens - start - (whole.size() - end);
    if (room <= overlap)
        throw InputError("A limit of ", m_maxTokens, " tokens leaves no room for the text.");
    std::vector<EncodedExample> windows;
    for (int first = start; first + overlap < end; first += room - overlap) {
        Encoding window;
        for (const auto& [from, to] :
             {std::pair{0, start}, {first, std::min(end, first + room)}, {end, whole.size()}}) {
            window.ids.insert(window.ids.end(), whole.ids.begin() + from, whole.ids.begin() + to);
            window.isContent.insert(window.isContent.end(), whole.isContent.begin() + from,
                                    whole.isContent.begin() + to);
        }
        window.segments.resize(window.ids.size());
        windows.push_back(withTargets(std::move(window)));
    }
    return windows;
}

EncodedExample InputEncoder::withTargets(Encoding source) const {
    EncodedExample example{.source = std::move(source)};
    const auto& ids = example.source.ids;
    if (m_architecture.task->fillsMasks) {
        applyMasks(example);
    } else if (m_architecture.task->tags) {
        for (auto& word : wordsOfTokens(*m_tokenizer, ids, example.source.isContent, Side::Source)) {
            if (word.isContent) {
                example.words.push_back(std::move(word.text));
                example.positions.push_back(word.firstToken);
            }
        }
        example.target.resize(example.words.size());
    } else if (m_architecture.task->predictsNextToken) {
        // A prefix is read, and not scored.
        for (auto position = std::max<std::int64_t>(1, firstContentOf(example.source)); position < std::ssize(ids);
             ++position) {
            example.target.push_back(ids[position]);
            example.positions.push_back(position - 1);
        }
    }
    return example;
}

EncodedExample InputEncoder::encodeTyped(const std::string& text, const std::optional<std::string>& pair) const {
    EncodedExample example{.source = encodeSource(text, m_architecture.task->embeds ? std::nullopt : pair)};
    if (example.source.ids.empty())
        throw InputError("This model cannot read an empty text. Give it at least one word.");
    if (m_architecture.task->fillsMasks) {
        for (int position = 0; position < example.source.size(); ++position) {
            if (example.source.ids[position] == m_tokenizer->maskToken()) {
                example.target.push_back(example.source.ids[position]);
                example.positions.push_back(position);
            }
        }
    }
    return example.target.empty() ? encode(text, pair) : example;
}

void InputEncoder::addCorruption(Encoding& encoding, const std::string& corrupted) const {
    auto ids = encodeSource(corrupted).ids;
    if (ids.size() != encoding.ids.size())
        throw InputError("The corrupted prompt has ", ids.size(), " tokens and the prompt ", encoding.size(),
                         ". Patching goes position by position, so swap words for others of as many tokens.");
    // Masks that were drawn for the prompt hide the same positions in the corrupted one.
    if (m_architecture.task->fillsMasks)
        for (std::size_t position = 0; position < ids.size(); ++position)
            if (encoding.ids[position] == m_tokenizer->maskToken())
                ids[position] = encoding.ids[position];
    encoding.corruptedIds = std::move(ids);
}

void InputEncoder::applyMasks(EncodedExample& example) const {
    auto& ids = example.source.ids;
    auto& positions = example.positions;
    const auto mask = *m_tokenizer->maskToken();
    const auto key = hashOf(ids, m_request.seed);
    for (std::int64_t position = 0; position < std::ssize(ids); ++position)
        if (example.source.isContent[position] && ids[position] != mask)
            positions.push_back(position);
    std::ranges::sort(positions, {}, [key](std::int64_t position) { return scrambled(key + position); });
    positions.resize(
        std::min(positions.size(), std::max<std::size_t>(1, (positions.size() * maskedPercent + 50) / 100)));
    std::ranges::sort(positions);
    for (const auto position : positions)
        example.target.push_back(std::exchange(ids[position], mask));
    requireKnown(example.source, Side::Source);
}

Encoding InputEncoder::encodeReference(const std::string& text) const {
    auto target = m_tokenizer->encode(text, {.side = Side::Target, .maxTokens = m_architecture.maxTokens});
    requireKnown(target, Side::Target);
    return target;
}

std::int64_t InputEncoder::targetOpening() const {
    return firstContentOf(m_tokenizer->encode("a", {.side = Side::Target}));
}

std::string InputEncoder::spelling(TokenId token) const {
    const auto text = m_tokenizer->decode({token});
    return text.empty() ? m_tokenizer->vocabulary(Side::Target).piece(token) : text;
}

std::string InputEncoder::spelling(std::span<const TokenId> tokens) const {
    std::vector<std::string> words;
    for (const auto token : tokens)
        words.push_back(trimmed(spelling(token)));
    return join(words, " ");
}

} // namespace headscope
