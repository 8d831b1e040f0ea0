#include "engine/core/errors.h"
#include "engine/text/savedpieces.h"
#include "engine/text/tokenizerparts.h"

namespace headscope {
namespace {

BpeOptions readBpeOptions(const Config& model) {
    if (model["dropout"].number(0) != 0)
        model["dropout"].reject("is not supported: it splits at random");
    for (const auto& affix : {model["continuing_subword_prefix"], model["end_of_word_suffix"]})
        if (!affix.text("").empty())
            affix.reject("is not supported for BPE");
    return {model["unk_token"] ? std::optional(model["unk_token"].text()) : std::nullopt, model["fuse_unk"].flag(false),
            model["byte_fallback"].flag(false), model["ignore_merges"].flag(false)};
}

Splitter readSplitter(const TokenizerFiles& files) {
    const auto model = files.definition["model"];
    const auto algorithm = algorithmOf(model);
    if (algorithm == "BPE") {
        const auto options = readBpeOptions(model);
        return bpeSplitter(readBpePieces(files), options);
    }
    if (algorithm == "WordPiece")
        return wordPieceSplitter(readWordPieces(files),
                                 {model["unk_token"].text(), model["continuing_subword_prefix"].text(),
                                  static_cast<std::size_t>(model["max_input_chars_per_word"].size())});
    if (algorithm == "Unigram")
        return unigramSplitter(readScoredPieces(files),
                               {model["unk_id"] ? std::optional(readTokenId(model["unk_id"])) : std::nullopt,
                                model["byte_fallback"].flag(false)});
    model["type"].reject("is not supported. Headscope has WordPiece, BPE and Unigram");
}

} // namespace

TokenizerParts loadGeneric(const TokenizerFiles& files, const TokenizerOptions&) {
    if (!files.definition)
        throw InputError(files.folder.string(), " has no tokenizer that Headscope reads: there is no tokenizer.json, ",
                         "and tokenizer_config.json names no tokenizer_class that reads other files. ",
                         "Save the model's tokenizer there with tokenizer.save_pretrained().");
    auto stages = Stages::read(files.definition);
    const auto frame = Frame::read(files.definition["post_processor"]);
    auto splitter = readSplitter(files);
    const auto specials = files.specialTokens({});
    const auto added = numberAddedTokens(files, specials, splitter, files.tokensOfDefinition());
    TokenizerParts parts({std::move(stages), std::move(splitter), added}, specials);
    parts.setFrame(frame);
    return parts;
}

} // namespace headscope
