#pragma once

#include "engine/io/config.h"

#include <functional>

namespace headscope {

/// A stretch of text that is split into pieces on its own.
struct TextSpan {
    std::string text;
    bool startsText = false;
};

using Words = std::vector<TextSpan>;
using Pieces = std::vector<std::string>;

using Normaliser = std::function<std::string(std::string)>;
using PreTokenizer = std::function<Words(Words)>;
/// The text is the pieces that it returns, end to end.
using Decoder = std::function<Pieces(Pieces)>;

/// These take the values of tokenizer.json, and refuse by name what they do not implement.
Normaliser readNormaliser(const Config& description);
PreTokenizer readPreTokenizer(const Config& description);
Decoder readDecoder(const Config& description);

/// The stages within any "Sequence", which lists them under `listKey`; none if the description is absent.
std::vector<Config> stagesOf(const Config& description, const std::string& listKey);
/// Text that a stage inserts, which has to be short.
std::string readInsertion(const Config& value);
/// A stage's space mark, which is one character.
std::string readCharacter(const Config& value);

enum class PrependScheme { Always, First, Never };
PrependScheme readPrependScheme(const Config& metaspace);

std::size_t byteSize(const std::string& text);
std::size_t byteSize(const Words& words);
std::size_t byteSize(const Pieces& pieces);
/// Stages that feed one another could otherwise fill the memory.
void requireModestGrowth(std::size_t before, std::size_t after);

/// Runs, one after another, what `readStage` makes of each stage.
template <typename Text>
std::function<Text(Text)> chain(const std::vector<Config>& descriptions,
                                std::function<Text(Text)> (*readStage)(const Config&)) {
    std::vector<std::function<Text(Text)>> stages;
    stages.reserve(descriptions.size());
    for (const auto& description : descriptions)
        stages.push_back(readStage(description));
    return [stages = std::move(stages)](Text text) {
        const auto size = byteSize(text);
        for (const auto& stage : stages) {
            text = stage(std::move(text));
            requireModestGrowth(size, byteSize(text));
        }
        return text;
    };
}

/// Takes out the space before punctuation and English contractions.
std::string cleanUpSpaces(std::string text);

} // namespace headscope
