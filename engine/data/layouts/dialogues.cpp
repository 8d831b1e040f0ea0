#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/layouts/layout.h"

#include <algorithm>
#include <map>

namespace headscope {
namespace {

using Messages = std::vector<Message>;

constexpr auto systemNames = "system systemprompt systemmessage";

std::string usualRole(const std::string& role) {
    static const std::map<std::string, std::string> usual{
        {"human", "user"},    {"prompter", "user"},   {"gpt", "assistant"}, {"chatgpt", "assistant"},
        {"bot", "assistant"}, {"model", "assistant"}, {"ai", "assistant"}};
    const auto name = asciiLower(trimmed(role));
    return usual.contains(name) ? usual.at(name) : name;
}

/// Cuts the messages after the last answer, and takes the text and the reference from them.
std::string_view takeMessages(Example& example, Messages messages) {
    while (!messages.empty() && (messages.back().role != "assistant" || isBlank(messages.back().content)))
        messages.pop_back();
    if (messages.size() < 2 || isBlank(messages[messages.size() - 2].content))
        return "Rows left out because they have no answer to a prompt";
    example.text = messages[messages.size() - 2].content;
    example.references = {messages.back().content};
    example.messages = std::move(messages);
    return {};
}

Messages systemMessageIn(const Table& table, std::size_t row, std::optional<std::size_t> column) {
    return !column || isBlank(table.cell(row, *column)) ? Messages()
                                                        : Messages{{"system", std::string(table.cell(row, *column))}};
}

std::optional<Layout> findMessageLists(const LayoutSearch& search, const std::vector<std::string>& lists) {
    Layout layout{conversation()};
    std::vector<std::size_t> tools;
    std::vector<std::size_t> partKinds;
    for (const auto& list : lists) {
        const auto role = search.find(concat(list, ".role ", list, ".from"));
        const auto content =
            search.find(concat(list, ".content ", list, ".content.text ", list, ".value ", list, ".text"));
        if (!role || !content)
            return std::nullopt;
        layout.columns.insert(layout.columns.end(), {*role, *content});
        if (const auto calls = search.find(concat(list, ".toolcalls.function.name ", list, ".functioncall.name")))
            tools.push_back(*calls);
        if (const auto kinds = search.find(list + ".content.type"))
            partKinds.push_back(*kinds);
    }
    const auto system = search.find(systemNames);
    layout.read = [&table = search.table, columns = layout.columns, tools, partKinds,
                   system](Example& example, std::size_t row) -> std::string_view {
        Messages messages;
        for (std::size_t list = 0; list < columns.size(); list += 2) {
            const auto roles = table.values(row, columns[list]);
            auto contents = table.values(row, columns[list + 1]);
            if (roles.size() != contents.size())
                return "Rows left out because a message is not one text";
            for (std::size_t turn = 0; turn < roles.size(); ++turn)
                messages.push_back({usualRole(roles[turn]), std::move(contents[turn])});
        }
        if (std::ranges::any_of(
                tools, [&](std::size_t column) { return !std::ranges::all_of(table.values(row, column), isBlank); }))
            return "Rows left out because they call tools";
        for (const auto column : partKinds)
            for (const auto& kind : table.values(row, column))
                if (!kind.empty() && !kind.ends_with("text"))
                    return "Rows left out because a message holds an image or more than text";
        if (!messages.empty() && messages.front().role != "system")
            for (auto& message : systemMessageIn(table, row, system))
                messages.insert(messages.begin(), std::move(message));
        return takeMessages(example, std::move(messages));
    };
    if (system)
        layout.columns.push_back(*system);
    return layout;
}

std::optional<Layout> findSingleTurns(const LayoutSearch& search, Task task, std::string_view prompts,
                                      std::string_view answers, std::string_view inputs = {}) {
    const auto prompt = search.find(prompts);
    const auto answer = search.find(answers);
    const auto input = search.find(inputs);
    // A passage, or choices, would be dropped.
    if (!prompt || !answer ||
        (!input && search.find("context passage article choices choices.text options option1 choice1 distractor1")))
        return std::nullopt;
    Layout layout{task, input ? std::vector{*prompt, *input, *answer} : std::vector{*prompt, *answer}};
    const auto system = search.find(systemNames);
    const auto history = search.find("history");
    for (const auto column : {system, history})
        if (column)
            layout.columns.push_back(*column);
    layout.read = [&table = search.table, prompt, input, answer, system, history](Example& example,
                                                                                  std::size_t row) -> std::string_view {
        if (table.valueCount(row, *prompt) > 1 || table.valueCount(row, *answer) > 1)
            return "Rows left out because a message is not one text";
        auto messages = systemMessageIn(table, row, system);
        const auto earlier = history ? table.values(row, *history) : std::vector<std::string>();
        if (earlier.size() % 2 != 0 && !std::ranges::all_of(earlier, isBlank))
            return "Rows left out because their history is no list of prompts and answers";
        for (std::size_t turn = 0; turn < earlier.size() / 2 * 2; ++turn)
            messages.push_back({turn % 2 == 0 ? "user" : "assistant", earlier[turn]});
        messages.push_back({"user", std::string(table.cell(row, *prompt))});
        if (input && !isBlank(table.cell(row, *input)) && asciiLower(trimmed(table.cell(row, *input))) != "nan")
            messages.back().content += concat('\n', table.cell(row, *input));
        messages.push_back({"assistant", std::string(table.cell(row, *answer))});
        return takeMessages(example, std::move(messages));
    };
    return layout;
}

} // namespace

std::optional<Layout> findConversations(const LayoutSearch& search) {
    if (const auto& options = search.options; !options.textColumn.empty() && !options.labelColumn.empty())
        return findSingleTurns(search, conversation(), plainName(options.textColumn), plainName(options.labelColumn));
    for (const char* lists : {"messages", "conversations", "conversation", "chat", "prompt completion"})
        if (auto layout = findMessageLists(search, split(lists, ' ')))
            return layout;
    for (auto layout :
         {findSingleTurns(search, conversation(), "instruction", "output response answer", "input context question"),
          findSingleTurns(search, conversation(), "prompt", search.find("input") ? "output response" : "", "input"),
          findSingleTurns(search, completion(), "prompt", "completion"),
          findSingleTurns(search, conversation(), "prompt question query input inputs user",
                          "response answer output target targets assistant")})
        if (layout)
            return layout;
    return std::nullopt;
}

} // namespace headscope
