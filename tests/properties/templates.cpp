#include "tests/properties/templates.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/template.h"

namespace headscope::test {
namespace {

using Variables = nlohmann::ordered_json;

/// In a form, each $ stands for a further expression.
std::string randomExpression(Mutator& random, int depth) {
    static const auto leaves = split("messages word numbers record nothing missing loop s s.x f x true 0 1 -1 2 0.5 "
                                     "-1e300 9223372036854775807 (-9223372036854775807-1) '' 'a' 'é' '%' 'role' [] {}",
                                     ' ');
    static const auto forms =
        split("$+$;$-$;$*$;$/$;$//$;$%$;$~$;-$;$<$;$==$;$ in $;$ or $;$ if $;[$,$];($,);{$:$};$[$];$[$:$];$[::$];"
              "$[$:$:$];$.last;$.nextitem;$.items();$.get($);$.strip($);$.split($,$);$.split();$.replace($,$,$);"
              "$.find($);$.join($);$.endswith($);$|trim;$|upper;$|capitalize;$|safe;$|int;$|abs;$|length;$|list;"
              "$|first;$|last;$|reverse;$|unique;$|sort($);$|dictsort;$|join($,$);$|tojson($,$);$|tojson(0,0,$,$);"
              "$|map($);$|map(attribute=$);$|select;$|rejectattr($,'lt',$);$ is divisibleby($);range($,$,$);f($);"
              "dict($,**$);namespace($);strftime_now($)",
              ';');
    if (depth == 0 || random.oneIn(4))
        return random.pick(leaves);
    const std::string_view form = random.pick(forms);
    std::string text;
    for (const char letter : form)
        text += letter == '$' ? randomExpression(random, depth - 1) : std::string(1, letter);
    return "(" + text + ")";
}

void checkRendering(const std::string& source, const Variables& variables) {
    try {
        const JinjaTemplate chat(source, "chat.jinja");
        const auto text = chat.render(variables);
        if (!isValidUtf8(text) || text != chat.render(variables))
            throw std::logic_error("The text is not UTF-8, or differs the second time: " + source);
    } catch (const InputError& error) {
        if (!std::string_view(error.what()).starts_with("chat.jinja") || !isValidUtf8(error.what()))
            throw std::logic_error(concat("The message lacks the name, or is not UTF-8: ", error.what()));
        throw;
    }
}

void renderTemplates(const fs::path& folder, Mutator& random) {
    const auto variables = Variables::parse(readFile(folder / "variables.json"), nullptr, false);
    // Damage to the source seldom gets past the parser, so sound expressions on odd operands try what lies behind it.
    for (int round = 0; round < 10; ++round) {
        const auto stored = randomExpression(random, 1);
        const auto printed = randomExpression(random, 3);
        try {
            checkRendering(concat("{% macro f(x) %}{{ x }}{% endmacro %}{% set s = namespace(x=word) %}",
                                  "{% for x in [1, 'b'] if x %}{{ ", printed, " }}{% set s.x = ", stored,
                                  " %}{% endfor %}"),
                           variables);
        } catch (const InputError&) {
            continue;
        }
    }
    checkRendering(readFile(folder / "chat.jinja"), variables);
}

} // namespace

std::vector<Sample> templateSamples() {
    const auto cases = Variables::parse(readFile(fs::path(TESTS_FOLDER) / "templates/cases.json"));
    std::vector<Sample> samples;
    for (const auto& [name, pair] : cases["rendered"].items())
        samples.push_back(
            {name, {{"chat.jinja", pair[0]}, {"variables.json", cases["variables"].dump()}}, renderTemplates});
    return samples;
}

} // namespace headscope::test
