#pragma once

#include "engine/text/addedtokens.h"

#include <map>

namespace headscope {

/// The texts of special tokens by their roles, such as "unk_token".
using Roles = std::map<std::string, std::string>;

/// The special tokens of a tokenizer: those with a role, and the others.
struct SpecialTokens {
    /// Throws InputError if no token has the role.
    const std::string& require(const std::string& role) const;
    /// In the order in which Transformers adds them.
    std::vector<AddedToken> all() const;

    std::map<std::string, AddedToken> byRole;
    std::vector<AddedToken> extras;
};

/// The JSON files in which Transformers describes a tokenizer. Any may be absent.
struct TokenizerFiles {
    explicit TokenizerFiles(const fs::path& folder);

    /// Throws InputError if neither this file nor tokenizer.json is there.
    fs::path insteadOfDefinition(const std::string& name) const;
    /// Where the files are silent on a role, the tokenizer's class has `defaults`.
    SpecialTokens specialTokens(const Roles& defaults) const;
    /// With the ids under which they were saved, and in that order.
    std::vector<AddedToken> savedTokens(const SpecialTokens& specials) const;
    std::vector<AddedToken> tokensOfDefinition() const;

    fs::path folder;
    Config settings;   ///< tokenizer_config.json
    Config definition; ///< tokenizer.json
    /// special_tokens_map.json, unless the settings list the added tokens, which makes it obsolete.
    Config oldRoles;
};

} // namespace headscope
