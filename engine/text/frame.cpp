#include "engine/text/frame.h"

#include "engine/text/stages.h"

#include <algorithm>

namespace headscope {
namespace {

using Slots = std::vector<Frame::Slot>;

void append(Slots& slots, std::initializer_list<TokenIds> runs, TokenId segment) {
    for (const auto& ids : runs)
        for (const auto id : ids)
            slots.push_back({id, segment});
}

Slots readTemplate(const Config& items, const Config& specialTokens, bool isPair) {
    constexpr std::size_t mostSlots = 256;
    Slots slots;
    for (const auto& item : items.items()) {
        if (const auto text = item["Sequence"]) {
            if (text["id"].text() != "A" && text["id"].text() != "B")
                text["id"].reject("should be A or B");
            slots.push_back({text["id"].text() == "A" ? Frame::first : Frame::second, readTokenId(text["type_id"])});
        } else {
            const auto token = item["SpecialToken"];
            const auto listed = specialTokens[token["id"].text()];
            if (!listed)
                listed.reject("should give the token's ids");
            for (const auto& id : listed["ids"].items())
                slots.push_back({readTokenId(id), readTokenId(token["type_id"])});
        }
        if (slots.size() > mostSlots)
            items.reject("has too many tokens");
    }
    if (std::ranges::count(slots, Frame::first, &Frame::Slot::id) != 1 ||
        std::ranges::count(slots, Frame::second, &Frame::Slot::id) != (isPair ? 1 : 0))
        items.reject("should have one place for each text");
    return slots;
}

TokenId readTokenAndId(const Config& pair) {
    const auto items = pair.items();
    if (items.size() != 2)
        pair.reject("should be a token and its id");
    return readTokenId(items[1]);
}

Frame frameOf(const Config& stage) {
    const auto type = stage["type"].text();
    if (type == "TemplateProcessing")
        return {readTemplate(stage["single"], stage["special_tokens"], false),
                readTemplate(stage["pair"], stage["special_tokens"], true)};
    if (type == "BertProcessing")
        return Frame::bert(readTokenAndId(stage["cls"]), readTokenAndId(stage["sep"]));
    if (type == "RobertaProcessing")
        return Frame::roberta(readTokenAndId(stage["cls"]), readTokenAndId(stage["sep"]));
    stage["type"].reject("is a post-processor that Headscope does not support");
}

} // namespace

Frame Frame::read(const Config& description) {
    auto stages = stagesOf(description, "processors");
    // This one changes only offsets.
    std::erase_if(stages, [](const Config& stage) { return stage["type"].text() == "ByteLevel"; });
    if (stages.size() > 1)
        stages[1]["type"].reject("is not supported after another post-processor that adds tokens");
    return stages.empty() ? Frame() : frameOf(stages.front());
}

Frame Frame::bert(TokenId opening, TokenId separator) {
    return {{{opening}, {first}, {separator}}, {{opening}, {first}, {separator}, {second, 1}, {separator, 1}}};
}

Frame Frame::roberta(TokenId opening, TokenId separator) {
    return {{{opening}, {first}, {separator}}, {{opening}, {first}, {separator}, {separator}, {second}, {separator}}};
}

Frame Frame::aroundEach(const TokenIds& opening, const TokenIds& closing) {
    Frame frame{{}, {}};
    append(frame.single, {opening, {first}, closing}, 0);
    frame.pair = frame.single;
    append(frame.pair, {opening, {second}, closing}, 1);
    return frame;
}

Frame Frame::aroundBoth(const TokenIds& opening, const TokenIds& closing) {
    Frame frame{{}, {}};
    append(frame.single, {opening, {first}, closing}, 0);
    append(frame.pair, {opening, {first, second}, closing}, 0);
    return frame;
}

} // namespace headscope
