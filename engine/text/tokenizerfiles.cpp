#include "engine/text/tokenizerfiles.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <array>
#include <set>

namespace headscope {
namespace {

constexpr std::array<std::string_view, 7> usualRoles{"bos_token", "eos_token", "unk_token", "sep_token",
                                                     "pad_token", "cls_token", "mask_token"};

/// Null takes a role away. Flags such as add_bos_token are no tokens.
void readRoles(const Config& file, std::map<std::string, AddedToken>& byRole) {
    for (const auto& key : file.keys()) {
        if (!key.ends_with("_token"))
            continue;
        const auto token = file[key];
        if (!token)
            byRole.erase(key);
        else if (token.isText() || token.isObject() || std::ranges::count(usualRoles, key) > 0)
            byRole[key] = AddedToken::read(token, true);
    }
}

} // namespace

const std::string& SpecialTokens::require(const std::string& role) const {
    const auto found = byRole.find(role);
    if (found == byRole.end())
        throw InputError("The tokenizer has no ", role, ", which it needs. Name one in tokenizer_config.json.");
    return found->second.content;
}

std::vector<AddedToken> SpecialTokens::all() const {
    std::vector<AddedToken> tokens;
    auto rest = byRole;
    for (const auto role : usualRoles)
        if (const auto usual = rest.extract(std::string(role)))
            tokens.push_back(usual.mapped());
    for (const auto& [role, token] : rest)
        tokens.push_back(token);
    tokens.insert(tokens.end(), extras.begin(), extras.end());
    return tokens;
}

TokenizerFiles::TokenizerFiles(const fs::path& folder)
    : folder(folder), settings(Config::readIfPresent(folder / "tokenizer_config.json")),
      definition(Config::readIfPresent(folder / "tokenizer.json")),
      oldRoles(settings["added_tokens_decoder"] ? Config()
                                                : Config::readIfPresent(folder / "special_tokens_map.json")) {
    for (const auto& file : {settings, definition})
        if (file && !file.isObject())
            file.reject("should be an object");
}

fs::path TokenizerFiles::insteadOfDefinition(const std::string& name) const {
    if (!fs::exists(folder / name))
        throw InputError(folder.string(), " has no tokenizer: neither tokenizer.json nor ", name,
                         " is there. Save the model's tokenizer there with tokenizer.save_pretrained().");
    return folder / name;
}

SpecialTokens TokenizerFiles::specialTokens(const Roles& defaults) const {
    SpecialTokens specials;
    for (const auto& [role, content] : defaults)
        specials.byRole[role] = {content};
    for (const auto& file : {settings, oldRoles}) {
        readRoles(file, specials.byRole);
        if (const auto named = file["extra_special_tokens"]; named.isObject())
            for (const auto& role : named.keys())
                specials.byRole[role] = AddedToken::read(named[role], true);
        for (const auto& list : {file["extra_special_tokens"], file["additional_special_tokens"]})
            if (list.isList() && specials.extras.empty())
                for (const auto& token : list.items())
                    specials.extras.push_back(AddedToken::read(token, true));
    }
    return specials;
}

std::vector<AddedToken> TokenizerFiles::savedTokens(const SpecialTokens& specials) const {
    std::map<TokenId, AddedToken> byId;
    if (const auto listed = settings["added_tokens_decoder"]) {
        for (const auto& key : listed.keys()) {
            const auto id = parseInteger(key);
            if (!id || *id < 0)
                listed[key].reject("should be listed under its id");
            byId[*id] = AddedToken::read(listed[key], false);
        }
    } else {
        std::set<std::string> specialTexts;
        for (const auto& token : specials.all())
            specialTexts.insert(token.content);
        const auto oldest = Config::readIfPresent(folder / "added_tokens.json");
        for (const auto& content : oldest.keys()) {
            const bool isSpecial = specialTexts.contains(content);
            byId[readTokenId(oldest[content])] = {content, 0, isSpecial, !isSpecial};
        }
        for (const auto& token : tokensOfDefinition())
            byId[token.id] = token;
    }
    std::vector<AddedToken> tokens;
    for (const auto& [id, token] : byId)
        tokens.emplace_back(token).id = id;
    return tokens;
}

std::vector<AddedToken> TokenizerFiles::tokensOfDefinition() const {
    std::vector<AddedToken> tokens;
    for (const auto& token : definition["added_tokens"].items())
        tokens.emplace_back(AddedToken::read(token, false)).id = readTokenId(token["id"]);
    return tokens;
}

} // namespace headscope
