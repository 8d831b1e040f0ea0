#include "engine/analyses/roles/roleinputs.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/data/dataset.h"
#include "engine/io/textfile.h"
#include "engine/text/wordalignment.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr std::size_t bytesPerStep = 100'000;
/// Aligning takes the square of a sentence's length.
constexpr std::size_t mostWords = 512;
constexpr int repetitions = 16;
constexpr int usualPeriod = 50;
constexpr int shortestPeriod = 4;

std::vector<Example> readTexts(const fs::path& path, const WorkspaceInfo& info, std::vector<std::string>& notes) {
    const auto& data = info.request.data;
    DataOptions options{.path = path, .encoding = data.encoding, .ignoresAnswers = true};
    // A file of the test set's kind is taken to have its columns.
    if (extensionOf(path) == extensionOf(data.path)) {
        options.textColumn = data.textColumn;
        options.pairColumn = data.pairColumn;
        options.header = data.header;
    }
    auto dataset = readDataset(options, modelTaskOf(info.task));
    // The note on ignored answers concerns metrics, which a corpus has no part in.
    for (const auto& note : dataset.notes)
        if (note.find("dense model") == std::string::npos)
            notes.push_back(path.filename().string() + ": " + note);
    return std::move(dataset.examples);
}

std::vector<std::size_t> wordEnds(const ParsedSentence& parse) {
    std::vector<std::size_t> ends(parse.words.size());
    std::ranges::transform(parse.words, ends.begin(), &ParsedSentence::Word::end);
    return ends;
}

} // namespace

RoleInputs::RoleInputs(const RoleRequest& request, const WorkspaceInfo& info, const InputEncoder& encoder,
                       const std::vector<EncodedExample>& examples, const Architecture& architecture)
    : report{request}, m_info(info), m_encoder(encoder), m_examples(examples),
      m_decoderRows(architecture.decoder.vocabularySize), m_hasTwoStacks(architecture.hasBothStacks()),
      m_patches(!request.mask.isEmpty() && request.mask.ablation().kind == AblationKind::Patch) {
    encoder.requireTargetLanguage();
    if (examples.empty() && request.conllu.empty() && (m_patches || architecture.decoder.layers == 0))
        throw InputError("There are no sentences to find roles in. Give a test set (--data) or a parse (--conllu).");
    if (m_patches && !info.hasCorruptedPrompts())
        throw InputError("Patching needs prompt contrasts with a 'corrupted' column. Choose another kind of ablation.");
    if (m_hasTwoStacks) {
        m_targetOpening = encoder.encodeReference("a").ids;
        m_targetOpening.resize(encoder.targetOpening());
    }
    if (!request.conllu.empty())
        m_parses = readConllu(request.conllu, report.notes);
    readCorpus();
    if (request.sentences > 0 && std::ssize(m_parses) > request.sentences)
        m_parses.resize(request.sentences);
    if (m_patches) {
        m_parses.clear();
        for (const auto role : {Role::Syntactic, Role::Induction})
            report.untested[role] = "its inputs have no corrupted prompt to patch from";
    }
    addExamples();
}

void RoleInputs::readCorpus() {
    const auto& request = report.request;
    const auto take = [this](const fs::path& path, const auto& items) {
        report.countedFile = path.filename().string();
        for (const auto& item : items) {
            m_texts.push_back(item.text);
            if constexpr (requires { item.pair; })
                if (item.pair)
                    m_texts.push_back(*item.pair);
        }
    };
    if (extensionOf(request.corpus) == ".conllu")
        take(request.corpus, readConllu(request.corpus, report.notes));
    else if (!request.corpus.empty())
        take(request.corpus, readTexts(request.corpus, m_info, report.notes));
    else if (m_info.task->hasChoices || m_info.task->hasMessages)
        countExamples();
    else if (!m_examples.empty())
        take(m_info.request.data.path, m_info.examples);
    else
        take(request.conllu, m_parses);
}

/// The model reads more of these than their texts: a template, other turns, an answer.
void RoleInputs::countExamples() {
    report.countedFile = m_info.request.data.path.filename().string();
    for (const auto& example : m_examples)
        counts.add(contentOf(unmasked(example)));
}

bool RoleInputs::advance(const ProgressCallback& progress) {
    if (m_textsCounted < m_texts.size()) {
        progress({"Counting tokens", static_cast<std::int64_t>(m_textsCounted), std::ssize(m_texts)});
        countSomeTexts();
        return false;
    }
    if (m_parsesAdded < m_parses.size()) {
        progress({"Aligning words", static_cast<std::int64_t>(m_parsesAdded), std::ssize(m_parses)});
        addSomeParses();
        return false;
    }
    m_texts = {};
    report.countedTokens = counts.total();
    if (m_longParses > 0)
        report.notes.push_back(concat("Parsed sentences left out as longer than ", m_encoder.maxTokens(), " tokens or ",
                                      mostWords, " words: ", m_longParses, "."));
    if (m_info.layout.layerCount(AttentionKind::Decoder) > 0 && !m_patches)
        addRepetitions();
    return true;
}

void RoleInputs::countSomeTexts() {
    for (std::size_t bytes = 0; bytes < bytesPerStep && m_textsCounted < m_texts.size();) {
        const auto& text = m_texts[m_textsCounted++];
        counts.add(contentOf(m_encoder.tokenizer().encode(text)));
        bytes += text.size();
    }
}

/// A masked language model is tested on the text itself, but a prompt contrast's mask is part of its text.
Encoding RoleInputs::unmasked(EncodedExample example) const {
    if (m_info.task->fillsMasks && !m_info.hasContrasts())
        for (std::size_t index = 0; index < example.target.size(); ++index)
            example.source.ids[example.positions[index]] = example.target[index];
    // A chat template's markers are no words.
    for (int position = 0; m_info.usesChatTemplate && position < example.source.size(); ++position)
        if (m_encoder.tokenizer().decode({example.source.ids[position]}).empty())
            example.source.isContent[position] = false;
    return std::move(example.source);
}

Encoding RoleInputs::asTarget(TokenIds ids) const {
    Encoding target{.ids = std::move(ids), .isContent = std::vector<bool>(m_targetOpening.size(), false)};
    target.isContent.resize(target.ids.size(), true);
    return target;
}

void RoleInputs::addExamples() {
    for (const auto& example : m_examples) {
        RoleInput input{unmasked(example)};
        if (m_info.task->decodes)
            input.target = asTarget(example.target);
        addText(std::move(input));
        if (report.sentences == report.request.sentences)
            break;
    }
}

void RoleInputs::addText(RoleInput input) {
    input.isText = true;
    if (m_hasTwoStacks && m_info.task->pools())
        input.target = input.source;
    else if (m_hasTwoStacks && input.target.ids.empty())
        input.awaitsTranslation = report.decoderSentences < report.request.translations;
    ++report.sentences;
    report.decoderSentences += input.awaitsTranslation || !input.target.ids.empty() ? 1 : 0;
    inputs.push_back(std::move(input));
}

void RoleInputs::addSomeParses() {
    for (std::size_t bytes = 0; bytes < bytesPerStep && m_parsesAdded < m_parses.size();) {
        const auto& parse = m_parses[m_parsesAdded++];
        bytes += parse.text.size() * (1 + parse.words.size() / 2);
        RoleInput input{.parse = &parse};
        try {
            input.source = m_encoder.encodeSource(parse.text);
        } catch (const InputError& error) {
            throw InputError(report.request.conllu.string(), ", line ", parse.line, ": ", error.what());
        }
        if (input.source.wasTruncated || parse.words.size() > mostWords) {
            ++m_longParses;
            continue;
        }
        const auto words = alignWords(m_encoder.tokenizer(), m_info.request.prefix, parse.text, wordEnds(parse));
        if (words.empty())
            continue;
        auto word = words.begin();
        input.wordOfToken.reserve(input.source.ids.size());
        for (const bool isContent : input.source.isContent)
            input.wordOfToken.push_back(isContent && word != words.end() ? *word++ : 0);
        ++report.parsedSentences;
        if (m_examples.empty())
            addText(std::move(input));
        else
            inputs.push_back(std::move(input));
    }
}

/// All different, and none special. Fewer than `count` if the vocabulary is too small.
TokenIds RoleInputs::randomTokens(int count, std::uint64_t key) const {
    constexpr int drawsPerToken = 100;
    const auto& tokenizer = m_encoder.tokenizer();
    // The last few may be added tokens, for which the model has no row.
    const auto size = static_cast<std::uint64_t>(std::min(tokenizer.vocabulary(Side::Target).size(), m_decoderRows));
    TokenIds ids;
    for (int draw = 0; draw < drawsPerToken * count && std::ssize(ids) < count; ++draw) {
        const auto id = static_cast<TokenId>(scrambled(key + draw) % size);
        if (std::ranges::count(ids, id) == 0 && !tokenizer.decode({id}).empty())
            ids.push_back(id);
    }
    return ids;
}

void RoleInputs::addRepetitions() {
    // After an encoder, the source is a full stop, which gives the decoder nothing to copy.
    const auto source = m_encoder.encodeSource(".");
    auto opening = m_targetOpening;
    if (!m_hasTwoStacks)
        opening.assign(source.ids.begin(),
                       source.ids.begin() + (std::ranges::find(source.isContent, true) - source.isContent.begin()));
    const int room = m_encoder.maxTokens() - static_cast<int>(opening.size()) - 1;
    for (int repetition = 0; repetition < repetitions; ++repetition) {
        const auto tokens =
            randomTokens(std::min(usualPeriod, room / 2), scrambled(scrambled(m_info.request.seed) + repetition));
        if (std::ssize(tokens) < shortestPeriod) {
            report.untested[Role::Induction] = "the limit on tokens leaves no room for a repeated sequence";
            return;
        }
        Encoding repeated{.ids = opening, .isContent = std::vector<bool>(opening.size(), false)};
        for (int copy = 0; copy < 2; ++copy)
            repeated.ids.insert(repeated.ids.end(), tokens.begin(), tokens.end());
        // A target's last token is not read.
        if (m_hasTwoStacks)
            repeated.ids.push_back(tokens.front());
        repeated.isContent.resize(repeated.ids.size(), true);
        repeated.segments.resize(repeated.ids.size());
        inputs.push_back({.source = m_hasTwoStacks ? source : repeated,
                          .target = m_hasTwoStacks ? repeated : Encoding(),
                          .period = static_cast<int>(tokens.size())});
    }
}

} // namespace headscope
