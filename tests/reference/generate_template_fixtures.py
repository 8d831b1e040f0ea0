"""Writes what Transformers makes of small templates to tests/templates/cases.json."""

import json
from datetime import datetime
from pathlib import Path
from unittest import mock

from transformers.utils import chat_template_utils

VARIABLES = {
    "messages": [
        {"role": "system", "content": " Be brief.\n"},
        {"role": "user", "content": "Wie warm ist's in 東京?"},
        {
            "role": "assistant",
            "content": "<think>\nLook it up.\n</think>\n\nOne moment.",
            "tool_calls": [{"function": {"name": "weather", "arguments": {"city": "東京", "days": 2, "exact": True}}}],
        },
        {"role": "tool", "content": "21 °C"},
    ],
    "add_generation_prompt": True,
    "bos_token": "<s>",
    "eos_token": "</s>",
    "word": "añ日😀z",
    "numbers": [3, 1, 2],
    "record": {"b": 1, "C": [1.5, None], "a": {}, "items": "own"},
    "nothing": None,
}


def each(*expressions):
    return "|".join("{{ " + expression + " }}" for expression in expressions)


RENDERED = {
    "a conversation": """\
{{- bos_token }}
{% for message in messages %}
    {% set text = message.content.split('</think>')[-1] | trim %}
    {% if message.role == 'system' and loop.first %}
[rules] {{ text }}
    {% elif message['role'] == 'assistant' %}
[model] {% generation %}{{ text + eos_token }}{% endgeneration %}

        {% for call in message.tool_calls | map(attribute='function') %}
[call {{ loop.index }}] {{ call.name }} {{ call.arguments | tojson }}
        {% endfor %}
    {% else %}
[{{ message.role }}] {{ text }}
    {% endif %}
{% endfor %}
{% if add_generation_prompt %}[model] {% endif %}
""",
    "nothing": "",
    "text with braces": "a { b } }} %} #} {",
    "line endings": "a\r\nb\rc{{ 'd\r\ne' }}\n\n",
    "white space around tags": "a\n \t{% if 1 %}\n b {% endif %}\n\n  {{ 1 }}\n  {# note #}\nc {# {{ #} d",
    "minus signs": "a \n\u00a0{{- 1 -}} \n b {%- if 1 -%}\n\n c {%- endif %} d {#- note -#}\n e",
    "plus signs": "  {%+ if 1 +%}\na{% endif %}\n  {#+ note +#}\nb",
    "string literals": each(r"'a\n\t\\\'\x41\u00e9\U0001F600\101\d'", "\"it's\" ' }} %}'", "'a\\\nb'"),
    "constants": each("none", "None", "true", "False", "12", "[]", "()", "(1,)", "1, 2", "{'a': {'b': [1,]}}"),
    "floats": each("1.0", "0.1 + 0.2", "1e15", "1e16", "0.0001", "1.5e-5", "-0.0", "1e100", "2 / 3"),
    "printed collections": each("messages", "record", "[missing]", r"""['"\'', '\x00\x7f\xa0é\u200b\U000e0001']"""),
    "arithmetic": each("1 + 2 * 3 - 4", "7 / 2", "-7 // 2", "-7 % 3", "7 % -3", "7.5 // -2", "-7.5 % 2", "true + true"),
    "large integers": each(
        "9223372036854775806 + 1", "9223372036854775807 // 3", "9007199254740993 > 9007199254740992.0"
    ),
    "joining": each("'a' + 'b'", "numbers + [4]", "1 ~ none ~ missing ~ [2]", "'ab' * 3", "2 * [0]", "'a' * -1"),
    "precedence": each("2 ~ 3 * 4", "'a' + ' b ' | trim", "-2 | abs", "not 1 == 2", "1 or 0 and 0", "+true"),
    "comparisons": each("1 < 2 <= 2", "3 > 2 > 2", "'é' >= 'z'", "[1, 2] < [1, 3]", "1 == 1.0 == true", "[1] != (1,)"),
    "equal dicts": each("{'a': 1, 'b': 2} == {'b': 2, 'a': 1}", "{'a': 1} == {'a': 2}", "{1: 'a', 1.0: 'b'}"),
    "membership": each("'日' in word", "2 in numbers", "'b' in record", "4 not in numbers", "1 in missing", "'' in ''"),
    "logic": each("0 or 'a'", "1 and []", "false and missing.key", "'a' if 0 else 'b' if 1 else 'c'", "'a' if 0"),
    "undefined values": each("missing", "not missing", "missing is none", "missing | length", "nothing.key", "word[9]"),
    "indices": each("word[3]", "word[-4]", "numbers[-1]", "numbers.0", "record.C.0", "messages[1]['role']"),
    "slices": each("word[1:3]", "word[::-1]", "word[-2:]", "word[4:0:-2]", "numbers[:-1]", "numbers[9:]", "(1, 2)[1:]"),
    "methods and keys": each(
        "record['items']", "record.items is string", "{}['items'] is defined", "{}.pop is defined"
    ),
    "loop variables": "{% for n in numbers %}"
    + each("loop.index", "loop.index0", "loop.revindex", "loop.revindex0", "loop.first", "loop.last", "loop.length")
    + "({{ loop.previtem }},{{ loop.nextitem }}) {% endfor %}",
    "loops over anything": "{% for x in [word, record, missing] %}{% for y in x %}{{ y }},{% endfor %}{% endfor %}",
    "unpacking": "{% for k, v in record.items() %}{{ k }}={{ v }};{% endfor %}{% set a, b = 'xy' %}{{ b ~ a }}",
    "a loop's condition": "{% for n in numbers if n > 1 %}{{ n }}/{{ loop.length }}/{{ loop.last }} {% endfor %}",
    "a condition that the body changes": "{% set s = namespace(done=false) %}"
    "{% for n in numbers if not s.done %}{{ n }}{% set s.done = n == 1 %}{% endfor %}",
    "break and continue": "{% for n in range(9) %}{% if n is odd %}{% continue %}{% elif n > 4 %}{% break %}{% endif %}"
    "{{ n }}{% endfor %}",
    "a loop's else": "{% for n in [] %}{% else %}a{% endfor %}{% for n in [1] %}{% else %}b{% endfor %}"
    "{% for n in [1] %}{% break %}{% else %}c{% endfor %}",
    "set within a turn": "{% set x = 0 %}{% for n in numbers %}{{ x }}{% set x = n %}{{ x }}{% endfor %}{{ x }}",
    "set within a branch": "{% if 0 %}{% set word = 1 %}{% else %}{% set y = 2 %}{% endif %}{{ word }}{{ y }}",
    "a later set hides a variable": "{% for n in [1] %}[{{ word }}]{% endfor %}{% set word = 1 %}{{ word }}",
    "namespaces": "{% set s = namespace({'a': 1}, sum=0) %}{% for n in numbers %}{% set s.sum = s.sum + n %}"
    "{% endfor %}{{ s.sum }}{{ s['a'] }}{{ s.other is defined }}",
    "set blocks": "{% set x %} a{{ 1 }}{% set y = 2 %}{% endset %}[{{ x | trim }}{{ y }}]",
    "generation blocks": "{% generation %}{% set x = 1 %}{{ x }}{% endgeneration %}[{{ x }}]",
    "macros": "{% macro f(a, b=a ~ '!', c=none) %}{{ a }},{{ b }},{{ c }},{{ late }}{% endmacro %}{% set late = 1 %}"
    + each("f(1)", "f(1, c=3) | length", "f()", "f(**{'b': 2})"),
    "a recursive macro": "{% macro down(n) %}{{ n }}{{ down(n - 1) if n }}{% endmacro %}{{ down(50) }}",
    "tests of kinds": "{% for x in [missing, none, true, false, 1, 1.5, 'a', [], {}, range(1), {}.keys()] %}"
    + each(
        *(f"x is {test}" for test in ["defined", "undefined", "none", "true", "false", "boolean", "number", "integer"]),
        *(f"x is {test}" for test in ["float", "string", "mapping", "iterable", "sequence", "not sameas false"]),
    )
    + ";{% endfor %}",
    "tests with arguments": each("1 is equalto 1", "1 is ne(1)", "2 is in numbers", "6 is divisibleby 4", "2 is even"),
    "filters of text": each(
        r"'\u3000 a\x1f\n' | trim",
        "'xax' | trim('x')",
        "word | length",
        "'straße é' | upper",
        "'ÀB' | lower",
        "'éCOLE x' | capitalize",
        "none | string | length",
        "'aaa' | replace('a', 1, 2)",
        "word | reverse",
    ),
    "filters of numbers": each("' 12' | int + 1", "-2.7 | int", "2 | float", "-1.5 | abs"),
    "filters of lists": each(
        "numbers | join(', ')",
        "messages | join('/', attribute='role')",
        "word | list",
        "numbers | first",
        "word | last",
        "[] | first is defined",
        "numbers | reverse | list",
        "['a', 'A', 'b'] | unique | list",
        "record | items | list",
        "missing | items | list",
    ),
    "default": each("missing | default('a')", "none | default('a')", "'' | d('a', true)", "missing | default"),
    "selecting": each(
        "[0, 1, ''] | select | list",
        "numbers | reject('equalto', 1) | list",
        "messages | selectattr('tool_calls') | list | length",
        "messages | rejectattr('role', 'in', ['tool', 'user']) | map(attribute='role') | map('upper') | join",
        "messages | map(attribute='tool_calls.0.function.name', default='-') | list",
        "none | select | list",
        "'true' if [] | select else 'false'",
    ),
    "sorting": each(
        "record | dictsort",
        "record | dictsort(true) | first",
        "{'a': 2, 'b': 1} | dictsort(by='value')",
        "['b', 'A', 'a'] | sort(reverse=true)",
        "messages | sort(attribute='role') | join(attribute='role')",
    ),
    "tojson": each(
        "record | tojson",
        "record | tojson(indent=2)",
        "record | tojson(sort_keys=true, separators=(',', ':'))",
        r"""(word ~ '<"\\\b\x01\x7f') | tojson""",
        "word | tojson(ensure_ascii=true)",
        "{1: (true,), none: []} | tojson",
    ),
    "safe": each("'<' | safe", "'<' ~ '>' | safe", "'<\"&' + '>' | safe", "'<' | safe | trim + '>'"),
    "stripping": each("' a '.strip()", "' a '.lstrip()", "' a '.rstrip()", "word.strip('z😀a')", "'aa'.rstrip('a')"),
    "splitting": each("' a  b '.split()", "' a b c '.split(none, 1)", "'a,,b'.split(',')", "'a,b,c'.split(',', 1)"),
    "other methods of strings": each(
        "word.startswith('añ')",
        "word.endswith(('a', 'y'))",
        "word.replace('', '-')",
        "word.find('z')",
        "'-'.join(['a', 'b'])",
        "'aB'.capitalize() ~ 'aB'.upper() ~ 'aB'.lower()",
    ),
    "methods of dicts": each("record.get('b')", "record.get('x')", "record.get('x', 2)", "record.keys() | list")
    + each("record.values() | length", "dict(record, b=2, **{'z': 0})"),
    "ranges": each("range(3) | list", "range(5, 0, -2) | list", "range(2, 1) | length", "range(100000)[-1]"),
    "the date": each("strftime_now('%d %b %Y')", "strftime_now('%A %a %B %-d %e %j %y %m %-m %F %D 100%%')")
    + each("strftime_now('%H %-H %I %-I %p %M %S %f %z%Z %T %R')", "strftime_now is defined"),
    "unknown names in a dead branch": "{% if 0 %}{{ word | odd_filter }}{{ word.odd_method() }}{{ word is odd_test }}"
    "{{ word.title() }}{{ 2 ** 2 }}{% endif %}fine",
}

# Transformers fails on each, and Headscope's message must hold the second text.
FAILING = {
    "raise_exception": ("\n{{ raise_exception('Roles must alternate!') }}", "line 2: the template objects: Roles must"),
    "an undefined owner": ("a\n\n{{ missing.key }}", "line 3: 'missing' is undefined"),
    "an undefined operand": ("{{ 'a' + messages[0].name }}", "'name' is undefined"),
    "an undefined function": ("{{ missing() }}", "'missing' is undefined"),
    "an error in a macro": ("{% macro f() %}\n{{ 1 + 'a' }}{% endmacro %}\n{{ f() }}", "line 2: cannot add an integer"),
    "an error after a macro": ("{% macro f() %}a{% endmacro %}\n{{ f().a.b }}", "line 2: 'a' is undefined"),
    "adding none": ("{{ 'a' + nothing }}", "cannot add a string and none"),
    "comparing kinds": ("{{ 1 < 'a' }}", "cannot compare"),
    "dividing by zero": ("{{ 1 % 0 }}", "by zero"),
    "a loop over none": ("{% for x in nothing %}{% endfor %}", "but found none"),
    "too few to unpack": ("{% for a, b in [[1]] %}{% endfor %}", "cannot unpack"),
    "a slice without a step": ("{{ word[::0] }}", "step cannot be zero"),
    "a range without a step": ("{{ range(1, 2, 0) }}", "step cannot be zero"),
    "a long range": ("{{ range(100001) | length }}", "more than 100000 items"),
    "an empty separator": ("{{ word.split('') }}", "empty string"),
    "a generator's length": ("{{ numbers | select | length }}", "but found a generator"),
    "undefined as JSON": ("{{ missing | tojson }}", "'missing' is undefined"),
    "changing a list": ("{{ numbers.append(1) }}", "the method 'append'"),
    "changing a dict": ("{% set record.b = 1 %}", "expected a namespace"),
    "a private attribute": ("{{ namespace(_a=1) }}", "underscore"),
    "Python's insides": ("{{ word.__class__.__name__ }}", "'__class__'"),
    "an unknown filter": ("\n{{ word | odd_filter }}", "line 2: Headscope does not support the filter 'odd_filter'"),
    "an unknown test": ("{{ word is odd_test }}", "the test 'odd_test'"),
    "an unknown method": ("{{ word.odd_method() }}", "the method 'odd_method'"),
    "an unknown argument": ("{{ word | tojson(width=2) }}", "the argument 'width' of 'tojson'"),
    "a missing argument": ("{{ word | replace('a') }}", "'replace' lacks an argument"),
    "a repeated argument": ("{{ dict(a=1, **{'a': 2}) }}", "given twice"),
    "too many for a macro": ("{% macro f(a) %}{% endmacro %}{{ f(1, 2) }}", "too many arguments"),
    "unknown to a macro": ("{% macro f(a) %}{% endmacro %}{{ f(b=2) }}", "unknown or a repeated argument"),
    "endless recursion": ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "nested more than 1000 deep"),
    "an open block": ("{% if 1 %}\na", "line 2: expected 'endif', but found the end"),
    "the wrong ending": ("{% for x in y %}{% endif %}", "unexpected 'endif' before 'endfor'"),
    "an open tag": ("a\n{{ 1\n\n", "line 2: a tag lacks its '}}'"),
    "an open string": ("{{ 'a }}", "closing quote"),
    "an open comment": ("{# a", "a comment lacks"),
    "a short escape": (r"{{ '\x4' }}", "no character's code"),
    "a missing operand": ("{{ 1 + }}", "expected a value, but found '}}'"),
    "a stray character": ("{{ a ? b }}", "unexpected character at '? b"),
    "a stray break": ("{% for x in y %}{% macro f() %}{% break %}{% endmacro %}{% endfor %}", "outside a loop"),
    "assigning a constant": ("{% set true = 1 %}", "cannot assign to 'true'"),
}

# Transformers renders each, and Headscope must name the feature rather than give something else.
REFUSED = {
    "the tag 'raw'": "{% raw %}{{ ? {% endraw %}",
    "the tag 'with'": "{% with a = 1 %}{% endwith %}",
    "the tag 'filter'": "{% filter upper %}a{% endfilter %}",
    "a recursive loop": "{% for x in [] recursive %}{% endfor %}",
    "nested unpacking": "{% for a, (b, c) in [] %}{% endfor %}",
    "a filter on a 'set' block": "{% set x | trim %}a{% endset %}",
    "unpacking arguments with '*'": "{{ range(*[1]) | list }}",
    "the variable 'varargs'": "{% macro f() %}{{ varargs }}{% endmacro %}{{ f() }}",
    "the filter 'title'": "{{ word | title }}",
    "the filter 'int' on 'a'": "{{ 'a' | int }}",
    "the test 'callable'": "{{ word is callable }}",
    "the method 'format'": "{{ '{}'.format(1) }}",
    "the function 'joiner'": "{{ joiner()() }}",
    "'startswith' with 2 arguments": "{{ word.startswith('z', 4) }}",
    "'loop.cycle'": "{% for n in numbers %}{{ loop.cycle('a', 'b') }}{% endfor %}",
    "the operator '**'": "{{ 2 ** 3 }}",
    "formatting with '%'": "{{ '%d' % 1 }}",
    "the number '0x10'": "{{ 0x10 }}",
    "an integer beyond 64 bits": "{{ 9223372036854775807 + 1 }}",
    "the date format '%U'": "{{ strftime_now('%U') }}",
    "changing the case of 'Σ'": "{{ 'ΟΣ' | lower }}",
    "printing a generator": "{{ numbers | select }}",
    "printing a method": "{{ record.items }}",
    "a second reading of a generator": "{% set g = numbers | select %}{{ g | list }}{{ g | list }}",
    "a namespace inside": "{% set s = namespace() %}{% set s.own = s %}",
    "a tuple as a dict's key": "{{ {(1, 2): 3} }}",
}


def render(source):
    with mock.patch.object(chat_template_utils, "datetime") as clock:
        clock.now.return_value = datetime(2024, 7, 26)
        return chat_template_utils._compile_jinja_template(source).render(**VARIABLES)


def fails(source):
    try:
        render(source)
    except Exception:
        return True
    return False


def main():
    assert all(fails(source) for source, _ in FAILING.values())
    assert not any(fails(source) for source in REFUSED.values())
    fixture = {
        "variables": VARIABLES,
        "rendered": {name: [source, render(source)] for name, source in RENDERED.items()},
        "failing": FAILING,
        "refused": {feature: [source, f"does not support {feature}"] for feature, source in REFUSED.items()},
    }
    path = Path(__file__).parents[1] / "templates" / "cases.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(fixture, indent=1) + "\n")


if __name__ == "__main__":
    main()
