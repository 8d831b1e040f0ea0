#include "engine/core/fields.h"

#include "engine/core/wording.h"

#include <cmath>
#include <fmt/format.h>

namespace headscope {
namespace {

double shareSpelt(std::string_view text, std::string_view option) {
    const bool isPercentage = text.ends_with('%');
    const auto number = parseNumber(text.substr(0, text.size() - (isPercentage ? 1 : 0)));
    // A bare 1 could mean one head, one percent or all.
    if (!number || !std::isfinite(*number) || *number < 0 || (isPercentage ? *number > 100 : *number >= 1))
        throw InputError(option, " takes a share of the heads, as in 40% or 0.4, and not '", excerpt(text), "'.");
    return isPercentage ? *number / 100 : *number;
}

Field& ofKind(Field::Kind kind, Field& field) {
    field.kind = kind;
    return field;
}

template <typename Values, typename Spell>
Texts spellEach(const Values& values, Spell spell) {
    Texts texts(values.size());
    std::ranges::transform(values, texts.begin(), spell);
    return texts;
}

} // namespace

int countSpelt(const std::string& text, std::string_view option, int lowest, int highest) {
    const auto count = parseInteger(trimmed(text));
    if (!count || *count < lowest || *count > highest)
        throw InputError(option, " takes a whole number from ", lowest, " to ", highest, ", not '", excerpt(text),
                         "'.");
    return *count;
}

double numberSpelt(const std::string& text, std::string_view option) {
    const auto number = parseNumber(trimmed(text));
    if (!number || !std::isfinite(*number))
        throw InputError(option, " takes a number, as in 0.05, and not '", excerpt(text), "'.");
    return *number;
}

AttentionKind kindSpelt(const std::string& text, std::string_view option) {
    const auto* kind = std::ranges::find(attentionKinds, trimmed(text), kindName);
    if (kind == attentionKinds.end())
        throw InputError(option, " takes enc, dec and cross, and not '", excerpt(text), "'.");
    return *kind;
}

Metric metricSpelt(const std::string& text, std::string_view option) {
    const auto name = replaceAll(asciiLower(trimmed(text)), "-", "_");
    const auto* metric = std::ranges::find(allMetrics, name == "f1" ? "macro_f1" : name, metricName);
    if (metric == allMetrics.end())
        throw InputError(option, ": '", excerpt(text), "' is not one of ",
                         join(spellEach(allMetrics, metricName), ", "), ".");
    return *metric;
}

Field& Fields::value(const std::string& name, const std::string& placeholder, const std::string& help,
                     const std::function<void(const std::string&)>& set, const std::function<std::string()>& get) {
    return m_fields.emplace_back(Field{.name = name,
                                       .help = help,
                                       .placeholder = placeholder,
                                       .set = [set](const Texts& texts) { set(join(texts, ",")); },
                                       .get =
                                           [get] {
                                               const auto text = get();
                                               return text.empty() ? Texts() : Texts{text};
                                           }});
}

Field& Fields::list(const std::string& name, const std::string& placeholder, const std::string& help,
                    const std::function<void(const Texts&)>& set, const std::function<Texts()>& get) {
    const auto setItems = [set](const std::string& text) { set(spellEach(split(text, ','), trimmed)); };
    auto& field = value(name, placeholder, help, setItems, [get] { return join(get(), ","); });
    field.isList = true;
    return field;
}

Field& Fields::flag(const std::string& name, bool& target, const std::string& help) {
    const auto set = [&target](const std::string& text) { target = text == "true"; };
    return ofKind(Field::Kind::Flag, value(name, "", help, set, [&target] { return target ? "true" : ""; }));
}

Field& Fields::text(const std::string& name, std::string& target, const std::string& help) {
    const auto set = [&target](const std::string& text) { target = text; };
    return value(name, "TEXT", help, set, [&target] { return target; });
}

Field& Fields::text(const std::string& name, std::optional<std::string>& target, const std::string& help) {
    const auto set = [&target](const std::string& text) { target = text; };
    auto& field = value(name, "TEXT", help, set, {});
    field.get = [&target] { return target ? Texts{*target} : Texts(); };
    return field;
}

Field& Fields::source(const std::string& name, std::string& target, const std::string& help) {
    const auto set = [&target](const std::string& text) { target = text; };
    const auto get = [&target] {
        std::error_code unreadable;
        return std::filesystem::is_directory(target, unreadable) ? wholePath(target).string() : target;
    };
    return ofKind(Field::Kind::Folder, value(name, "MODEL", help, set, get));
}

Field& Fields::path(const std::string& name, std::filesystem::path& target, const std::string& help, Field::Kind kind) {
    const auto set = [&target, kind](const std::string& text) {
        target = text;
        // A test set is known by the last part of its path, and a shell completes a folder with a slash.
        if (kind == Field::Kind::Input && !target.has_filename())
            target = target.parent_path();
    };
    return ofKind(kind, value(name, "PATH", help, set, [&target] { return wholePath(target).string(); }));
}

Field& Fields::paths(const std::string& name, std::vector<std::filesystem::path>& target, const std::string& help) {
    return m_fields.emplace_back(
        Field{.name = name,
              .help = help,
              .kind = Field::Kind::Input,
              .placeholder = "PATH",
              .set = [&target](const Texts& texts) { target.assign(texts.begin(), texts.end()); },
              .get = [&target] { return spellEach(target, wholePath); },
              .isList = true});
}

Field& Fields::count(const std::string& name, int& target, const std::string& help, int lowest, int highest) {
    const auto set = [=, &target](const std::string& text) { target = countSpelt(text, name, lowest, highest); };
    auto& field = value(name, "N", help, set, [&target, lowest] { return target < lowest ? "" : concat(target); });
    field.lowest = lowest;
    field.highest = highest;
    return ofKind(Field::Kind::Count, field);
}

Field& Fields::number(const std::string& name, double& target, const std::string& help) {
    const auto set = [name, &target](const std::string& text) { target = numberSpelt(text, name); };
    return ofKind(Field::Kind::Number, value(name, "X", help, set, [&target] { return fmt::to_string(target); }));
}

Field& Fields::number(const std::string& name, std::optional<double>& target, const std::string& help) {
    const auto set = [name, &target](const std::string& text) { target = numberSpelt(text, name); };
    return ofKind(Field::Kind::Number,
                  value(name, "X", help, set, [&target] { return target ? fmt::to_string(*target) : ""; }));
}

Field& Fields::share(const std::string& name, double& target, const std::string& help) {
    const auto set = [name, &target](const std::string& text) { target = shareSpelt(text, name); };
    return value(name, "SHARE", help, set,
                 [&target] { return target < 0 ? "" : fmt::format("{:.10g}%", 100 * target); });
}

Field& Fields::metrics(const std::string& name, std::vector<Metric>& target, const std::string& help) {
    const auto set = [name, &target](const Texts& items) {
        target.clear();
        for (const auto& item : items)
            if (const auto metric = metricSpelt(item, name); std::ranges::count(target, metric) == 0)
                target.push_back(metric);
    };
    return list(name, "NAMES", help + ", of: " + join(spellEach(allMetrics, metricName), ", "), set,
                [&target] { return spellEach(target, metricName); });
}

Field& Fields::kinds(std::set<AttentionKind>& target, const std::string& help) {
    const auto set = [&target](const Texts& items) {
        target.clear();
        for (const auto& item : items)
            target.insert(kindSpelt(item, "--kinds"));
    };
    return list("--kinds", "KINDS", help + ", as in enc,cross", set, [&target] { return spellEach(target, kindName); });
}

Field& Fields::heads(const std::string& name, std::set<HeadId>& target, const std::string& help) {
    const auto set = [layout = m_layout, &target](const std::string& text) {
        if (layout)
            target = HeadMask::wholeHeads(text, *layout);
    };
    auto& field = value(name, "HEADS", help + ", spelt as for --off", set,
                        [layout = m_layout, &target] { return layout ? HeadMask(target).spelling(*layout) : ""; });
    field.isList = true;
    return ofKind(Field::Kind::Heads, field);
}

Field& Fields::selector(const std::string& name, const std::string& value, const std::string& help) {
    return choiceByIndex(
               name, {value}, [](std::size_t) {}, [] { return 0; }, help)
        .required();
}

Field& Fields::choiceByIndex(const std::string& name, const Texts& names, const std::function<void(std::size_t)>& set,
                             const std::function<std::size_t()>& get, const std::string& help) {
    const auto setNamed = [=](const std::string& text) {
        const auto found = std::ranges::find(names, text);
        if (found == names.end())
            throw InputError(name, " takes one of ", join(names, ", "), ", not '", excerpt(text), "'.");
        set(found - names.begin());
    };
    auto& field = value(name, "", help, setNamed, [names, get] { return get() < names.size() ? names[get()] : ""; });
    field.choices = names;
    return ofKind(Field::Kind::Choice, field);
}

const Field* Fields::find(const std::string& name) const {
    const auto found = std::ranges::find(m_fields, name, &Field::name);
    return found == m_fields.end() ? nullptr : &*found;
}

void Fields::set(const GivenOptions& given) const {
    for (const auto& field : m_fields)
        if (const auto texts = given.find(field.name); texts != given.end())
            field.set(texts->second);
}

GivenOptions Fields::values() const {
    GivenOptions values;
    for (const auto& field : m_fields)
        if (auto texts = field.get(); !texts.empty())
            values[field.name] = std::move(texts);
    return values;
}

} // namespace headscope
