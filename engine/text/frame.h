#pragma once

#include "engine/text/vocabulary.h"

namespace headscope {

/// The special tokens around one text and around a pair.
struct Frame {
    /// These stand for the texts' tokens.
    static constexpr TokenId first = -1, second = -2;

    struct Slot {
        TokenId id = 0;
        TokenId segment = 0;
    };

    /// From tokenizer.json's post_processor.
    static Frame read(const Config& description);
    static Frame bert(TokenId opening, TokenId separator);
    static Frame roberta(TokenId opening, TokenId separator);
    /// The same tokens around each text of a pair.
    static Frame aroundEach(const TokenIds& opening, const TokenIds& closing);
    /// Nothing between the texts of a pair.
    static Frame aroundBoth(const TokenIds& opening, const TokenIds& closing);

    std::vector<Slot> single{{first}};
    std::vector<Slot> pair{{first}, {second, 1}};
};

} // namespace headscope
