#include "engine/task/kinds/tags.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/tasks/entities.h"

#include <algorithm>

namespace headscope {
namespace {

std::optional<TokenId> outputNamed(const std::string& tag, const std::vector<std::string>& names) {
    auto inBio = tag;
    if (marksEntity(tag))
        inBio.front() = tag.front() == 'S' ? 'B' : tag.front() == 'E' ? 'I' : tag.front();
    for (const auto& wanted : {tag, inBio})
        if (const auto found = std::ranges::find(names, asciiLower(wanted), asciiLower); found != names.end())
            return found - names.begin();
    return std::nullopt;
}

} // namespace

TagEncoder::TagEncoder(const InputEncoder& encoder, WorkspaceInfo& info) : m_encoder(encoder) {
    const auto& given = info.request.data.labels;
    const bool isUnnamed = info.labels.front() == "LABEL_0";
    const auto remedy =
        concat("List the data's tag for each of the model's, in this order (--labels): ", join(info.labels, ", "), ".");
    if (!given.empty() && given.size() != info.labels.size())
        throw InputError("--labels has ", given.size(), " names, and the model ", info.labels.size(), " tags. ",
                         remedy);
    auto names = given.empty() ? info.labels : given;
    for (std::size_t output = 0; isUnnamed && given.empty() && output < names.size(); ++output)
        names[output] = std::to_string(output);
    if (isUnnamed && !given.empty())
        info.labels = given;
    m_labels = info.labels;
    m_outside = outputNamed("O", m_labels).value_or(0);

    if (const auto& tokenizer = encoder.tokenizer();
        tokenizer.encodeBare("a b").ids.back() != tokenizer.encodeBare("b").ids.back())
        info.addCaveat(
            "This tokenizer puts no space before a word, so the words are read without any, as in Transformers. If the "
            "model learnt from text with spaces, set add_prefix_space in its tokenizer_config.json.");

    std::set<std::string> tags;
    for (const auto& example : info.examples)
        tags.insert(example.tags.begin(), example.tags.end());
    std::vector<std::string> unknown;
    for (const auto& tag : tags) {
        const int number = parseInteger(tag).value_or(-1);
        if (const auto output = outputNamed(tag, names))
            m_outputs[tag] = *output;
        else if (isUnnamed && number >= 0 && number < std::ssize(names))
            m_outputs[tag] = number;
        else
            unknown.push_back(tag);
    }
    if (unknown.empty())
        return;
    if (m_outputs.size() == m_outputs.count("O") || !std::ranges::all_of(unknown, marksEntity))
        throw InputError(info.request.data.path.string(),
                         " has tags that the model lacks: ", excerpt(join(unknown, ", ")), ". ", remedy);
    info.addCaveat(concat("The model lacks these tags, so their entities count as missed, and as O in the loss: ",
                          join(unknown, ", "), "."));
}

EncodedExample TagEncoder::encode(const Example& example) const {
    std::vector<std::size_t> kept;
    auto encoded = m_encoder.encodeWords(example.words, kept);
    for (std::size_t target = 0; target < kept.size() && !example.tags.empty(); ++target) {
        const auto& tag = example.tags[kept[target]];
        const auto output = m_outputs.find(tag);
        encoded.target[target] = output == m_outputs.end() ? m_outside : output->second;
        encoded.tags.push_back(output == m_outputs.end() ? tag : m_labels[output->second]);
    }
    return encoded;
}

std::string spellTagged(const std::vector<std::string>& words, const TokenIds& outputs,
                        const std::vector<std::string>& labels) {
    auto tagged = words;
    for (std::size_t word = 0; word < words.size(); ++word)
        if (const auto& tag = labels[outputs[word]]; tag != "O")
            tagged[word] += '/' + tag;
    return join(tagged, " ");
}

void describeTags(Outcome& outcome, const EncodedExample& example, const std::vector<std::string>& labels) {
    outcome.output = spellTagged(example.words, outcome.tokens, labels);
    std::vector<std::string> tags;
    outcome.correct = 0;
    for (const auto& gold : example.tags)
        outcome.correct += gold == tags.emplace_back(labels[outcome.tokens[tags.size()]]) ? 1 : 0;
    const auto predicted = entitiesOf(tags);
    const auto gold = entitiesOf(example.tags);
    const auto matches = std::ranges::count_if(
        predicted, [&gold](const Entity& entity) { return std::ranges::count(gold, entity) > 0; });
    outcome.entities = {{matches, std::ssize(predicted), std::ssize(gold)}};
}

} // namespace headscope
