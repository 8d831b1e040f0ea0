#include "engine/model/search/generationconfig.h"

#include "engine/core/errors.h"

#include <algorithm>

namespace headscope {
namespace {

std::vector<std::string> ignoredSettings(const Config& settings) {
    std::vector<std::string> ignored;
    const auto note = [&](const char* key, bool hasEffect) {
        if (hasEffect)
            ignored.push_back(concat(key, " = ", settings[key].spelling()));
    };
    note("do_sample", settings["do_sample"].flag(false));
    for (const char* key : {"repetition_penalty", "encoder_repetition_penalty", "guidance_scale", "num_beam_groups"})
        note(key, settings[key].number(1) != 1);
    for (const char* key : {"encoder_no_repeat_ngram_size", "penalty_alpha"})
        note(key, settings[key].number(0) != 0);
    for (const char* key : {"sequence_bias", "begin_suppress_tokens", "exponential_decay_length_penalty",
                            "force_words_ids", "forced_decoder_ids", "stop_strings", "watermarking_config"})
        note(key, static_cast<bool>(settings[key]));
    return ignored;
}

Config generationSettingsOf(const Checkpoint& checkpoint, const Config& model) {
    const auto files = companionFiles(checkpoint);
    const auto file = std::ranges::find(files, "generation_config.json", &fs::path::filename);
    const auto own = file == files.end() ? Config() : Config::read(*file);
    return own ? own : model;
}

TokenIds knownTokens(const Config& value, TokenId vocabularySize) {
    auto ids = value.integers();
    if (std::ranges::any_of(ids, [&](TokenId id) { return id < 0 || id >= vocabularySize; }))
        value.reject("is outside the vocabulary");
    return ids;
}

void readBans(GenerationConfig& config, const Config& settings, TokenId vocabularySize) {
    for (const auto& sequence : settings["bad_words_ids"].items())
        if (auto ids = knownTokens(sequence, vocabularySize);
            ids.size() > 1 || (ids.size() == 1 && !config.isEnd(ids.front())))
            config.bannedSequences.push_back(std::move(ids));
    for (const auto token : knownTokens(settings["suppress_tokens"], vocabularySize))
        config.bannedSequences.push_back({token});
    config.noRepeatNgram = static_cast<int>(settings["no_repeat_ngram_size"].integer(0));
}

} // namespace

bool GenerationConfig::isEnd(TokenId token) const {
    return std::ranges::find(ends, token) != ends.end();
}

bool GenerationConfig::readsWrittenTokens() const {
    return noRepeatNgram > 0 || std::ranges::any_of(bannedSequences, [](const auto& ids) { return ids.size() > 1; });
}

TokenIds GenerationConfig::bannedAfter(std::span<const TokenId> written, std::int64_t newTokens) const {
    TokenIds banned = newTokens < minNewTokens ? ends : TokenIds();
    const auto banContinuation = [&](std::span<const TokenId> sequence) {
        const auto context = sequence.size() - 1;
        if (context <= written.size() && std::ranges::equal(sequence.first(context), written.last(context)))
            banned.push_back(sequence.back());
    };
    for (const auto& sequence : bannedSequences)
        if (sequence.size() <= written.size())
            banContinuation(sequence);
    for (int first = 0; noRepeatNgram > 0 && first + noRepeatNgram <= std::ssize(written); ++first)
        banContinuation(written.subspan(first, noRepeatNgram));
    return banned;
}

TokenIds GenerationConfig::forcedAfter(std::span<const TokenId> written, int maxNewTokens) const {
    if (std::ssize(written) == maxNewTokens && !forcedLast.empty())
        return forcedLast;
    return written.size() == 1 ? forcedFirst : TokenIds();
}

GenerationConfig readGenerationConfig(const Checkpoint& checkpoint, TokenId vocabularySize) {
    const auto model = Config::read(checkpoint.folder / "config.json");
    const auto settings = generationSettingsOf(checkpoint, model);
    const auto tokens = [vocabularySize](const Config& value) { return knownTokens(value, vocabularySize); };
    const auto required = [&](const char* key) {
        auto ids = tokens(settings[key] ? settings[key] : model[key]);
        if (ids.empty())
            model[key].reject("should be a token id");
        return ids;
    };

    GenerationConfig config;
    config.start = required("decoder_start_token_id").front();
    config.ends = required("eos_token_id");
    config.forcedFirst = tokens(settings["forced_bos_token_id"]);
    config.forcedLast = tokens(settings["forced_eos_token_id"]);
    readBans(config, settings, vocabularySize);
    // min_length counts the start token.
    config.minNewTokens = static_cast<int>(settings["min_new_tokens"].integer(settings["min_length"].integer(0) - 1));
    config.renormalises = settings["renormalize_logits"].flag(false);
    config.lengthPenalty = settings["length_penalty"].number(1);
    if (const auto stopping = settings["early_stopping"]; stopping.isText() && stopping.text() == "never")
        config.earlyStopping = EarlyStopping::Never;
    else if (stopping.flag(false))
        config.earlyStopping = EarlyStopping::WhenBeamIsFull;
    config.ignored = ignoredSettings(settings);
    if (const auto beams = settings["num_beams"].integer(1); beams > 1)
        config.notes.push_back(concat("This checkpoint asks for ", beams,
                                      " beams, which generate() would use. Search is ",
                                      "greedy unless you choose a beam (--beam ", beams, ")."));
    if (!settings["decoder_start_token_id"])
        config.notes.push_back(concat("generation_config.json has no decoder_start_token_id, so config.json's (",
                                      config.start,
                                      ") is used, as in training. generate() would start from bos_token_id, or fail."));
    return config;
}

GenerationConfig readContinuationConfig(const Checkpoint& checkpoint, TokenId vocabularySize) {
    const auto model = Config::read(checkpoint.folder / "config.json");
    const auto settings = generationSettingsOf(checkpoint, model);
    GenerationConfig config;
    for (const auto& source : {settings, model, model["text_config"]})
        if (config.ends.empty())
            config.ends = source["eos_token_id"].integers();
    // A model that was trained with a smaller vocabulary often keeps its family's ids.
    std::erase_if(config.ends, [&](TokenId id) { return id < 0 || id >= vocabularySize; });
    readBans(config, settings, vocabularySize);
    config.minNewTokens = static_cast<int>(settings["min_new_tokens"].integer(0));
    config.repetitionPenalty = settings["repetition_penalty"].number(1);
    if (!(config.repetitionPenalty > 0))
        settings["repetition_penalty"].reject("should be a positive number");
    config.sampling = {settings["temperature"].number(1), static_cast<int>(settings["top_k"].integer(50)),
                       settings["top_p"].number(1)};
    config.ignored = ignoredSettings(settings);
    std::erase_if(config.ignored, [](const std::string& setting) {
        return setting.starts_with("do_sample") || setting.starts_with("repetition_penalty");
    });
    for (const auto& [key, idle] : {std::pair{"num_beams", 1}, {"min_length", 0}})
        if (settings[key].integer(idle) > idle)
            config.ignored.push_back(concat(key, " = ", settings[key].spelling()));
    return config;
}

} // namespace headscope
