#include "engine/task/kinds/choices.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/io/textfile.h"
#include "engine/text/unicode.h"

#include <fmt/ranges.h>
#include <numeric>

namespace headscope {
namespace {

/// What the answers follow, and the text from which their tokens are taken.
struct QuestionContext {
    Encoding tokens;
    std::function<TokenIds(const std::string& answer)> tokensWith;
};

/// The last turn is the question.
QuestionContext contextOf(std::vector<Message> turns, const InputEncoder& encoder, const ChatFormat& chat) {
    const auto stripped = [](const std::string& text) {
        return encodeUtf8(withoutTrailing(decodeUtf8(text), isPythonSpace));
    };
    if (chat.usesTemplate()) {
        if (chat.system() && turns.front().role == "system")
            turns.front().content.insert(0,
                                         *chat.system() + (stripped(*chat.system()) == *chat.system() ? "\n\n" : ""));
        const auto text = chat.render(turns, true);
        return {encoder.encodeBare(stripped(text)),
                [&encoder, text](const std::string& answer) { return encoder.encodeBare(text + answer).ids; }};
    }
    std::string question;
    for (const auto& [role, content] : turns)
        question += role == "assistant" ? concat(' ', content, "\n\n") : content;
    // A prefix alone is read exactly as given.
    if (!isBlank(encoder.prefix() + question))
        return {encoder.encodeWhole(stripped(question)), [&encoder, question](const std::string& answer) {
                    return encoder.encodeWhole(concat(question, question.empty() ? "" : " ", answer)).ids;
                }};
    auto start = encoder.startToken();
    if (const auto specials = encoder.tokenizer().specialTokens();
        specials.contains("eos_token") && !specials.contains("bos_token"))
        start = encoder.tokenizer().vocabulary(Side::Source).find(specials.at("eos_token"));
    if (!start)
        throw InputError("This model has neither a start nor an end token to read before a whole sentence. Give a text "
                         "to read in their place (--prefix).");
    return {{{*start}, {0}, {false}}, [&encoder, start](const std::string& answer) {
                auto ids = encoder.encodeBare(' ' + answer).ids;
                ids.insert(ids.begin(), *start);
                return ids;
            }};
}

/// It has no target if the answer adds no token.
OtherSentence answerIn(const QuestionContext& context, const std::string& answer, const InputEncoder& encoder) {
    OtherSentence sentence{context.tokens};
    auto& source = *sentence.source;
    const auto whole = context.tokensWith(answer);
    for (auto position = std::ssize(context.tokens.ids); position < std::ssize(whole); ++position) {
        if (!sentence.target.empty())
            source.ids.push_back(sentence.target.back());
        sentence.target.push_back(whole[position]);
        sentence.positions.push_back(position - 1);
    }
    source.segments.resize(source.ids.size());
    source.isContent.resize(source.ids.size(), true);
    if (std::ssize(sentence.target) > encoder.maxTokens())
        throw InputError("An answer has ", sentence.target.size(), " tokens, more than the limit of ",
                         encoder.maxTokens(), " (--max-length).");
    encoder.keepEnd(source, sentence.target, sentence.positions);
    return sentence;
}

template <typename Value>
std::vector<Value> withFirstAt(std::vector<Value> values, int place) {
    std::rotate(values.begin(), values.begin() + 1, values.begin() + place + 1);
    return values;
}

int placeOfLargest(const std::vector<double>& values) {
    return static_cast<int>(std::ranges::max_element(values) - values.begin());
}

Outcome lastWordOutcome(const Item& item, const Verdicts& verdicts, std::int64_t first, const InputEncoder& encoder) {
    const auto own = [&](const auto& values) { return std::span(values).subspan(first, item.target.size()); };
    const auto best = own(verdicts.best);
    Outcome outcome{.predictions = 1, .correct = std::ranges::equal(best, item.target) ? 1 : 0, .confidence = 1};
    outcome.loss = -logLikelihoodsOf(item, own(verdicts.losses)).front();
    outcome.goldProbability = static_cast<float>(std::exp(-outcome.loss));
    // After its first mistake, the model would have gone on otherwise.
    const auto shown = std::min(std::ssize(best), std::ranges::mismatch(best, item.target).in1 - best.begin() + 1);
    outcome.output = trimmed(encoder.tokenizer().decode({best.begin(), best.begin() + shown}));
    for (const float confidence : own(verdicts.confidences).first(shown))
        outcome.confidence *= confidence;
    if (verdicts.denseBest.empty())
        return outcome;
    outcome.disagreements = std::ranges::equal(best, own(verdicts.denseBest)) ? 0 : 1;
    for (const float divergence : own(verdicts.divergences))
        outcome.divergence += divergence;
    return outcome;
}

} // namespace

EncodedRow encodeChoices(const Example& example, const InputEncoder& encoder, const ChatFormat& chat) {
    const auto& contrast = example.contrast;
    auto answers = contrast ? std::vector{contrast->right, contrast->wrong} : example.choices;
    std::rotate(answers.begin(), answers.begin() + example.answer, answers.begin() + example.answer + 1);
    auto turns = example.preamble;
    turns.push_back({"user", contrast ? "" : example.text});
    const auto context = contextOf(std::move(turns), encoder, chat);
    EncodedExample encoded{.relation = contrast ? Relation::Contrast : Relation::Choices};
    for (const auto& answer : answers) {
        auto sentence = answerIn(context, answer, encoder);
        if (sentence.target.empty() || sentence.source->ids.empty())
            return {std::nullopt, {"Rows left out because an answer adds no token"}};
        if (&answer == &answers.front()) {
            encoded.source = std::move(*sentence.source);
            encoded.target = std::move(sentence.target);
            encoded.positions = std::move(sentence.positions);
            continue;
        }
        const auto shared = std::ranges::mismatch(sentence.target, encoded.target).in1 - sentence.target.begin();
        sentence.firstDifference =
            std::min<std::size_t>(shared, std::min(sentence.target.size(), encoded.target.size()) - 1);
        encoded.source.wasTruncated = encoded.source.wasTruncated || sentence.source->wasTruncated;
        if (const auto& ids = sentence.source->ids; std::ranges::mismatch(ids, encoded.source.ids).in1 == ids.end())
            sentence.source.reset();
        encoded.others.push_back(std::move(sentence));
    }
    encoded.source.key = hashOf(contrast ? encoded.target : context.tokens.ids);
    return {std::move(encoded)};
}

std::vector<double> logLikelihoodsOf(const Item& item, std::span<const float> losses) {
    std::vector<double> sums;
    const auto add = [&](std::size_t tokens) {
        sums.push_back(-std::accumulate(losses.begin(), losses.begin() + static_cast<std::ptrdiff_t>(tokens), 0.0));
        losses = losses.subspan(tokens);
    };
    add(item.target.size());
    for (const auto& other : item.others)
        add(other.target.size());
    return sums;
}

std::vector<double> logSoftmax(std::vector<double> values) {
    const double top = std::ranges::max(values);
    double total = 0;
    for (const double value : values)
        total += std::exp(value - top);
    for (double& value : values)
        value -= top + std::log(total);
    return values;
}

Outcome choiceOutcome(const Item& item, const Example& example, const Verdicts& verdicts, std::int64_t first,
                      const InputEncoder& encoder) {
    if (item.others.empty())
        return lastWordOutcome(item, verdicts, first, encoder);
    // In the file's order, where the first wins a tie.
    const auto sumsOf = [&](const std::vector<float>& losses) {
        return withFirstAt(logLikelihoodsOf(item, std::span(losses).subspan(first)), example.answer);
    };
    const auto sums = sumsOf(verdicts.losses);
    const auto own = logSoftmax(sums);
    auto byLength = sums;
    for (std::size_t choice = 0; choice < sums.size(); ++choice)
        byLength[choice] /= static_cast<double>(decodeUtf8(example.choices[choice]).size());
    const int picked = placeOfLargest(sums);
    Outcome outcome{.output = example.choices[picked],
                    .predictions = 1,
                    .correct = picked == example.answer ? 1 : 0,
                    .loss = -own[example.answer],
                    .labels = {example.answer, picked},
                    .confidence = static_cast<float>(std::exp(own[picked])),
                    .goldProbability = static_cast<float>(std::exp(own[example.answer])),
                    .tokenisation = fmt::format("{:.4f}", fmt::join(sums, ", ")),
                    .isRightByLength = placeOfLargest(byLength) == example.answer};
    if (verdicts.denseBest.empty())
        return outcome;
    const auto dense = logSoftmax(sumsOf(verdicts.denseLosses));
    outcome.disagreements = placeOfLargest(dense) == picked ? 0 : 1;
    for (std::size_t choice = 0; choice < own.size(); ++choice)
        outcome.divergence += std::exp(dense[choice]) * (dense[choice] - own[choice]);
    outcome.divergence = std::max(0.0, outcome.divergence);
    return outcome;
}

} // namespace headscope
