#include "engine/circuit/cases.h"

#include "engine/core/wording.h"
#include "engine/model/pooling.h"
#include "engine/task/contrastencoder.h"
#include "engine/task/placecheck.h"
#include "engine/task/workspace.h"
#include "engine/text/bytes.h"

namespace headscope {
namespace {

using Use = PromptChoice::Use;

void requireLogits(const Architecture& architecture, std::string_view method) {
    if (architecture.task->makesNumbers() || architecture.task->tags)
        throw InputError(method, " explains the logit of one answer, and ", architecture.task->modelName,
                         " gives no such answer.");
    if (architecture.task->pools() && poolsAllTokens(architecture.output))
        throw InputError(method, " explains what one token's state says, and this classifier pools those of all.");
}

void requireOneToken(const TokenIds& ids, const std::string& answer, const Tokenizer& tokenizer) {
    if (ids.size() != 1)
        throw InputError("The answer '", excerpt(answer), "' has ", ids.size(), " tokens ([",
                         join(tokenizer.shownPieces(ids, Side::Target), "]["),
                         "]), so it has no one logit. Choose an answer of one token, or make its beginning a part of "
                         "the prompt.");
}

class TypedPrompt {
public:
    TypedPrompt(const Workspace& workspace, const PromptChoice& choice)
        : m_encoder(workspace.encoder()), m_model(*workspace.model()), m_choice(choice) {}

    Case encode() const {
        const auto* task = m_model.architecture.task;
        if (!m_choice.written.empty() && !task->decodes)
            throw InputError("--written is for a translator. Put those words into the prompt (--text).");
        if (m_choice.use == Use::Patching && (m_choice.corrupted.empty() || m_choice.wrong.empty()))
            throw InputError("To patch a typed prompt, give its corrupted twin (--corrupted) and both answers (--right "
                             "and --wrong).");
        if (m_choice.right.empty() && !m_choice.wrong.empty() && m_choice.reply.empty())
            throw InputError("A wrong answer (--wrong) needs a right one (--right).");
        const auto typed = !m_choice.reply.empty() || m_choice.isBare ? withReply()
                           : !task->predictsOwnText()                 ? withOwnOutputs()
                           : m_choice.right.empty()                   ? withoutAnswer()
                                                                      : withAnswers();
        if (typed.wrong && typed.right == typed.wrong)
            throw InputError("Both answers are the same, so there is no difference to explain.");
        return typed;
    }

private:
    Encoding whole(Encoding source) const {
        if (source.wasTruncated || source.size() > m_encoder.maxTokens())
            throw InputError("The prompt is longer than the limit of ", m_encoder.maxTokens(), " tokens.");
        if (source.ids.empty())
            throw InputError("The prompt gives no token.");
        return source;
    }

    Encoding withCorruption(Encoding source) const {
        if (!m_choice.corrupted.empty())
            m_encoder.addCorruption(source, m_choice.corrupted);
        return whole(std::move(source));
    }

    Case withReply() const {
        if (!m_model.architecture.task->predictsNextToken || !m_choice.right.empty() || m_choice.reply.empty())
            throw InputError("The last of a reply's tokens (--reply) is a causal language model's right answer. Give "
                             "either those or an answer (--right).");
        for (const auto id : m_choice.reply)
            if (id >= std::min<std::int64_t>(m_model.architecture.outputCount(),
                                             m_encoder.tokenizer().vocabulary(Side::Target).size()))
                throw InputError("--reply: the vocabulary has no token ", id, '.');
        auto source = m_choice.isBare ? m_encoder.encodeBare(m_choice.text) : m_encoder.encodeSource(m_choice.text);
        source = withCorruption(source);
        source.prompt = std::make_shared<const Prompt>(Prompt{source.ids});
        for (auto* ids : {&source.ids, &source.corruptedIds})
            if (!ids->empty())
                ids->insert(ids->end(), m_choice.reply.begin(), m_choice.reply.end() - 1);
        source.segments.resize(source.ids.size());
        source.isContent.resize(source.ids.size(), true);
        return {std::make_shared<const Encoding>(whole(source)),
                {},
                source.size() - 1,
                m_choice.reply.back(),
                wrongAfterReply()};
    }

    /// It begins a word if the right answer does.
    std::optional<TokenId> wrongAfterReply() const {
        if (m_choice.wrong.empty())
            return std::nullopt;
        const auto& tokenizer = m_encoder.tokenizer();
        const bool beginsWord =
            m_choice.wrong.starts_with(' ') ||
            tokenizer.shownPieces({m_choice.reply.back()}, Side::Target).front().starts_with(spaceMark);
        // After a line break no tokenizer takes the answer for the start of a text, or joins it to what came before.
        const std::string before = beginsWord ? "a" : "a\n";
        auto ids = m_encoder.encodeBare(before + (beginsWord ? " " : "") + trimmed(m_choice.wrong)).ids;
        ids.erase(ids.begin(), std::ranges::mismatch(ids, m_encoder.encodeBare(before).ids).in1);
        requireOneToken(ids, m_choice.wrong, tokenizer);
        return ids.front();
    }

    Case withoutAnswer() const {
        const auto source = std::make_shared<const Encoding>(withCorruption(m_encoder.encodeSource(m_choice.text)));
        if (m_model.architecture.task->predictsNextToken)
            return {source, {}, source->size() - 1};
        const auto mask = *m_encoder.tokenizer().maskToken();
        if (std::ranges::count(source->ids, mask) != 1)
            throw InputError("The prompt must hold this model's mask token, ", m_encoder.spelling(mask), ", once.");
        return {source, {}, std::ranges::find(source->ids, mask) - source->ids.begin()};
    }

    Case withAnswers() const {
        const auto corrupted = m_choice.corrupted.empty() ? std::nullopt : std::optional(m_choice.corrupted);
        const auto example = encodeTypedContrast(m_choice.text, {m_choice.right, m_choice.wrong, corrupted}, m_encoder);
        requireOneToken(example.target, m_choice.right, m_encoder.tokenizer());
        Case typed{std::make_shared<const Encoding>(example.source), {}, example.positions.front(), example.target[0]};
        for (const auto& other : example.others) {
            requireOneToken(other.target, m_choice.wrong, m_encoder.tokenizer());
            typed.wrong = other.target.front();
        }
        return typed;
    }

    /// A classifier's or a translator's.
    Case withOwnOutputs() const {
        const auto source = withCorruption(m_encoder.encodeSource(m_choice.text));
        Case typed{std::make_shared<const Encoding>(source)};
        const bool decodes = m_model.architecture.task->decodes;
        if (decodes) {
            m_encoder.requireTargetLanguage();
            typed.written = outputOf(trimmed(m_choice.written));
        }
        typed.position = decodes ? std::ssize(typed.written) : pooledPosition(m_model.architecture.output, source.ids);
        for (const auto& [answer, text] : {std::pair{&typed.right, &m_choice.right}, {&typed.wrong, &m_choice.wrong}})
            if (!text->empty())
                *answer = decodes ? tokenAfter(typed.written, *text) : labelCalled(*text);
        return typed;
    }

    /// With what a translation begins with, and without its end.
    TokenIds outputOf(const std::string& text) const {
        auto target = m_encoder.encodeReference(text.empty() ? "a" : text);
        if (target.wasTruncated)
            throw InputError("What is written (--written) is longer than the model's limit.");
        const auto end = std::find(target.isContent.rbegin(), target.isContent.rend(), true).base();
        target.ids.resize(text.empty() ? m_encoder.targetOpening() : end - target.isContent.begin());
        return target.ids;
    }

    TokenId tokenAfter(const TokenIds& written, const std::string& answer) const {
        const auto both = outputOf(trimmed(trimmed(m_choice.written) + ' ' + trimmed(answer)));
        const TokenIds own(both.begin() + std::min(std::ssize(written), std::ssize(both)), both.end());
        requireOneToken(own, answer, m_encoder.tokenizer());
        return own.front();
    }

    TokenId labelCalled(const std::string& name) const {
        const auto& labels = m_model.architecture.labels;
        auto found = std::ranges::find(labels, trimmed(name));
        if (found == labels.end())
            found = std::ranges::find(labels, asciiLower(trimmed(name)), asciiLower);
        if (found == labels.end())
            throw InputError("This classifier has no label '", excerpt(name), "'. It has ", excerpt(join(labels, ", ")),
                             '.');
        return found - labels.begin();
    }

    const InputEncoder& m_encoder;
    const Model& m_model;
    const PromptChoice& m_choice;
};

void requireAnswers(const WorkspaceInfo& info, Use use, std::string_view method) {
    const bool hasContrasts = info.hasContrasts() && !info.task->hasChoices;
    const bool hasLabels = info.task->classifies && info.hasAnswers && !info.examples.empty();
    if (use == Use::Patching ? hasContrasts && info.hasCorruptedPrompts() : hasContrasts || hasLabels)
        return;
    const auto* table =
        !info.task->predictsOwnText() ? ""
        : use == Use::Patching
            ? ", or prompt contrasts: a table with the columns 'prompt', 'right', 'wrong' and 'corrupted'"
            : ", or prompt contrasts: a table with the columns 'prompt', 'right' and 'wrong'";
    throw InputError(method, " needs a typed prompt (--text)", table, '.');
}

/// Unset if an answer has several tokens. The workspace must outlive it.
std::optional<Case> caseOf(const EncodedExample& example, const Architecture& architecture) {
    if (example.target.size() != 1 || (!example.others.empty() && example.others.front().target.size() != 1))
        return std::nullopt;
    return Case{{std::shared_ptr<void>(), &example.source},
                {},
                architecture.task->pools() ? pooledPosition(architecture.output, example.source.ids)
                                           : example.positions.front(),
                example.target.front(),
                example.others.empty() ? std::nullopt : std::optional(example.others.front().target.front())};
}

Cases casesOfSet(const Workspace& workspace, int sample) {
    const auto& info = workspace.info();
    Cases cases;
    int usable = 0;
    std::set<int> linesLeftOut;
    for (const auto& example : workspace.corpus()) {
        const auto own = caseOf(example, workspace.model()->architecture);
        if (!own)
            linesLeftOut.insert(info.examples[example.index].line);
        else if (++usable <= sample || sample == 0)
            cases.all.push_back(*own);
    }
    if (usable == 0)
        throw InputError("Every row of ", dataName(info), " has an answer of several tokens, which has no one logit. ",
                         "Choose answers of one token; the command 'contrasts' shows the tokens.");
    cases.facts = {static_cast<int>(cases.all.size()),
                   concat(spellSample(std::ssize(cases.all), usable, "prompts"), " of ", dataName(info)),
                   cases.all.front().wrong ? "the right answer's logit less the wrong one's"
                                           : "the true label's logit less the mean of all"};
    if (!linesLeftOut.empty())
        cases.facts.warning = concat("Rows left out because an answer has several tokens, and so no one logit: ",
                                     spellCount(std::ssize(workspace.corpus()) - usable), " (the first on line ",
                                     *linesLeftOut.begin(), ").");
    return cases;
}

Cases typedCase(const Workspace& workspace, const PromptChoice& choice) {
    const auto typed = TypedPrompt(workspace, choice).encode();
    auto source = concat("the prompt “", excerpt(choice.text), "”");
    if (!choice.reply.empty())
        source = concat("token ", choice.reply.size(), " of a reply to ", source);
    return {{typed}, {1, source, measureOf(typed, workspace)}};
}

const char* precisionRemark(const WorkspaceInfo& info) {
    return info.precision == Precision::Int8 ? ", computed in fp32 and not in int8" : "";
}

} // namespace

Cases casesOf(const Workspace& workspace, const PromptChoice& choice, std::string_view method) {
    requireLogits(workspace.model()->architecture, method);
    if (!choice.isTyped()) {
        if (!(choice.right + choice.wrong + choice.corrupted + choice.written).empty() || !choice.reply.empty() ||
            choice.isBare)
            throw InputError("Answers and a corrupted prompt belong to a typed prompt. Give one (--text).");
        requireAnswers(workspace.info(), choice.use, method);
    }
    auto cases = choice.isTyped() ? typedCase(workspace, choice) : casesOfSet(workspace, choice.sample);
    const auto isUnchanged = [](const Case& one) { return one.source->ids == one.source->corruptedIds; };
    if (choice.use == Use::Patching && std::ranges::all_of(cases.all, isUnchanged))
        throw InputError("The corrupted prompt has the same tokens as the prompt, so patching would change nothing.");
    cases.facts.source += precisionRemark(workspace.info());
    return cases;
}

Cases caseOfExample(const Workspace& workspace, int index, std::string_view method) {
    const auto& info = workspace.info();
    requireLogits(workspace.model()->architecture, method);
    requireAnswers(info, Use::Reading, method);
    const auto example = std::ranges::find(workspace.corpus(), index, &EncodedExample::index);
    if (example == workspace.corpus().end())
        throw InputError(dataName(info), " has only ", info.examples.size(), " examples.");
    const auto own = caseOf(*example, workspace.model()->architecture);
    if (!own)
        throw InputError(dataName(info), ", line ", info.examples[index].line,
                         ": an answer has several tokens, and so no one logit. Choose another example.");
    return {
        {*own},
        {1, concat("example ", index + 1, " of ", dataName(info), precisionRemark(info)), measureOf(*own, workspace)}};
}

void warnOfPlaces(PromptFacts& facts, const Cases& cases, const HeadMask& mask, const Workspace& workspace) {
    std::vector<const Encoding*> sources;
    sources.reserve(cases.all.size());
    for (const auto& one : cases.all)
        sources.push_back(one.source.get());
    facts.warning = trimmed(facts.warning + ' ' + checkPlaces(sources, mask, workspace.encoder().tokenizer()));
}

std::string measureOf(const Case& typed, const Workspace& workspace) {
    const auto quoted = [&workspace](TokenId answer) { return concat("“", answerName(answer, workspace), "”"); };
    return concat("the logit of ", typed.right ? quoted(*typed.right) : "the likeliest answer", " less ",
                  typed.wrong ? "that of " + quoted(*typed.wrong) : "the mean of all");
}

std::string answerName(TokenId answer, const Workspace& workspace) {
    const auto& tokenizer = workspace.encoder().tokenizer();
    if (workspace.info().task->classifies)
        return workspace.model()->architecture.labels.at(answer);
    // An output layer may have rows beyond the vocabulary.
    return answer < static_cast<TokenId>(tokenizer.vocabulary(Side::Target).size())
               ? tokenizer.shownPieces({answer}, Side::Target).front()
               : concat('#', answer);
}

} // namespace headscope
