#include "engine/jinja/functions.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/operators.h"
#include "engine/jinja/printing.h"

#include <algorithm>

namespace headscope::jinja {
namespace {

Value makeRange(const Arguments& arguments) {
    const auto [first, second, third] = arguments.bind("", "", "");
    // Wide enough for the distance between any two integers.
    const long double start = second ? first->whole() : 0;
    const long double stop = second ? second->whole() : arguments.required(first).whole();
    const long double step = third ? third->whole() : 1;
    if (step == 0)
        throw InputError("a range's step cannot be zero");
    if ((stop - start) / step > longestRange)
        throw InputError("a range has more than ", longestRange, " items");
    Values numbers;
    for (auto number = start; step > 0 ? number < stop : number > stop;) {
        numbers.push_back(Value::integer(static_cast<std::int64_t>(number)));
        number += step;
    }
    return Value(std::move(numbers), Kind::Range);
}

Value makeDict(const Arguments& arguments) {
    if (arguments.positional.size() > 1)
        throw InputError("'", arguments.callee, "' takes one dict at most");
    auto entries = arguments.positional.empty() ? Entries() : arguments.positional[0].entries();
    for (const auto& [name, value] : arguments.named)
        setEntry(entries, Value(std::string(name)), value);
    return Value(std::move(entries));
}

Value makeNamespace(const Arguments& arguments) {
    const auto contents = makeDict(arguments);
    const auto space = std::make_shared<Namespace>();
    for (const auto& [key, value] : contents.entries())
        space->set(key.text(), value);
    return {space, Kind::Namespace};
}

Value raiseException(const Arguments& arguments) {
    constexpr std::size_t longestMessage = 500;
    const auto [message] = arguments.bind("message");
    std::string text(leadingBytes(toText(arguments.required(message)).text(), longestMessage));
    // It goes to a terminal, and comes from a stranger.
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' '; }, ' ');
    throw InputError("the template objects: ", text);
}

/// The day is pinned so that results repeat. It is the one that Llama 3's templates print when they have no clock.
Value formatDate(const Arguments& arguments) {
    static const std::map<std::string_view, std::string_view> fields{
        {"%Y", "2024"},     {"%y", "24"},     {"%m", "07"}, {"%-m", "7"},  {"%B", "July"},       {"%b", "Jul"},
        {"%d", "26"},       {"%-d", "26"},    {"%e", "26"}, {"%j", "208"}, {"%A", "Friday"},     {"%a", "Fri"},
        {"%H", "00"},       {"%-H", "0"},     {"%I", "12"}, {"%-I", "12"}, {"%p", "AM"},         {"%M", "00"},
        {"%S", "00"},       {"%f", "000000"}, {"%z", ""},   {"%Z", ""},    {"%F", "2024-07-26"}, {"%D", "07/26/24"},
        {"%T", "00:00:00"}, {"%R", "00:00"},  {"%%", "%"}};
    const auto [format] = arguments.bind("format");
    std::string_view rest = arguments.required(format).text();
    if (rest.find('\0') != std::string_view::npos)
        refuse("a null character in a date's format");
    TextBuilder date;
    for (auto at = rest.find('%'); at != std::string_view::npos; at = rest.find('%')) {
        const auto code = rest.substr(at, rest.substr(at).starts_with("%-") ? 3 : 2);
        const auto field = fields.find(code);
        if (field == fields.end())
            refuse("the date format '", excerpt(leadingBytes(rest.substr(at), code.size())), "'");
        date << rest.substr(0, at) << field->second;
        rest.remove_prefix(at + code.size());
    }
    return Value((date << rest).take());
}

Value unsupportedFunction(const Arguments& arguments) {
    refuse("the function '", arguments.callee, "'");
}

} // namespace

Value globalNamed(const std::string& name) {
    static const std::map<std::string_view, Value (*)(const Arguments&)> functions{{"cycler", unsupportedFunction},
                                                                                   {"dict", makeDict},
                                                                                   {"joiner", unsupportedFunction},
                                                                                   {"lipsum", unsupportedFunction},
                                                                                   {"namespace", makeNamespace},
                                                                                   {"raise_exception", raiseException},
                                                                                   {"range", makeRange},
                                                                                   {"strftime_now", formatDate}};
    const auto function = functions.find(name);
    return function == functions.end() ? Value::undefined(name) : Value(function->second, Kind::Function);
}

} // namespace headscope::jinja
