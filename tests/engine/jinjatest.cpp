#include "engine/io/files.h"
#include "engine/jinja/template.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <future>

namespace headscope::test {
namespace {

using TemplateVariables = nlohmann::ordered_json;

const TemplateVariables& templateCases() {
    static const auto cases = TemplateVariables::parse(readFile(fixtureFolder() / "../templates/cases.json"));
    return cases;
}

void addTemplateCases(std::initializer_list<const char*> groups) {
    QTest::addColumn<QString>("source");
    QTest::addColumn<QString>("expected");
    for (const auto* group : groups)
        for (const auto& [name, pair] : templateCases().at(group).items())
            QTest::newRow(name.c_str()) << QString::fromStdString(pair[0]) << QString::fromStdString(pair[1]);
}

QString templateRefusal(const std::string& source, const TemplateVariables& variables = {}) {
    return refusalOf([&] { JinjaTemplate(source, "chat.jinja").render(variables); });
}

/// Sets s.x to `first`, and then so many times to `next`.
QString iteratingTemplate(const QString& first, const QString& next, int times) {
    return "{% set s = namespace(x=" + first + ") %}{% for i in range(" + QString::number(times) +
           ") %}{% set s.x = " + next + " %}{% endfor %}";
}

} // namespace

class JinjaTest : public QObject {
    Q_OBJECT

private slots:
    void rendersAsTransformersDoes_data() { addTemplateCases({"rendered"}); }
    void rendersAsTransformersDoes() {
        QFETCH(QString, source);
        QFETCH(QString, expected);
        const JinjaTemplate chat(source.toStdString(), "chat.jinja");
        QCOMPARE(QString::fromStdString(chat.render(templateCases()["variables"])), expected);
    }

    void namesWhatIsWrongOrUnsupported_data() { addTemplateCases({"failing", "refused"}); }
    void namesWhatIsWrongOrUnsupported() {
        QFETCH(QString, source);
        QFETCH(QString, expected);
        const auto message = templateRefusal(source.toStdString(), templateCases()["variables"]);
        VERIFY_CONTAINS(message, "chat.jinja, line ");
        VERIFY_CONTAINS(message, expected);
    }

    void stopsAtItsLimits_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("expected");
        const QString deep = "nested more than 100 deep", large = "more than 64 MiB", slow = "20 million steps";
        const auto many = [](const char* text) { return QString(text).repeated(50'000); };
        const auto sharedHalves = iteratingTemplate("1", "[s.x, s.x]", 60);
        QTest::newRow("source") << QString((1 << 20) + 1, 'a') << "larger than 1 MiB";
        QTest::newRow("name") << "{{ " + many("a") + " }}"
                              << "more than 200 letters";
        QTest::newRow("brackets") << "{{ " + many("(") + " }}" << deep;
        QTest::newRow("signs") << "{{ " + many("-") + "1 }}" << deep;
        QTest::newRow("negations") << "{{ " + many("not ") + "1 }}" << deep;
        QTest::newRow("tags") << many("{% if 1 %}") << deep;
        QTest::newRow("chain") << "{{ 1" + many("|d") + " }}"
                               << "more than 300 operations";
        QTest::newRow("nested value") << iteratingTemplate("1", "[s.x]", 1000) << deep;
        QTest::newRow("multiplied text") << "{{ 'ab' * 9223372036854775807 }}" << large;
        QTest::newRow("multiplied list") << "{{ [1, 2] * 9223372036854775807 }}"
                                         << "256 MiB of memory";
        QTest::newRow("doubled text") << iteratingTemplate("'a'", "s.x ~ s.x", 60) << large;
        QTest::newRow("doubled list") << iteratingTemplate("[1]", "s.x + s.x", 60) << "256 MiB of memory";
        QTest::newRow("replacements") << "{{ ('a' * 1000).replace('a', 'b' * 1000000) }}" << large;
        QTest::newRow("indentation") << "{{ [1] | tojson(indent=99999999999) }}" << large;
        QTest::newRow("output") << "{% for i in range(100) %}{{ 'a' * 1000000 }}{% endfor %}" << large;
        QTest::newRow("hoarding") << iteratingTemplate("[]", "s.x + ['a' * 9000000]", 99) << "256 MiB of memory";
        QTest::newRow("unfinished macros") << "{% macro f(x) %}{{ x }}{{ f(x) }}{% endmacro %}{{ f('a' * 9000000) }}"
                                           << "256 MiB of memory";
        QTest::newRow("loops") << "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}"
                               << slow;
        QTest::newRow("copies") << iteratingTemplate("'a' * 100000", "s.x + ''", 99'999) << slow;
        QTest::newRow("printing shared parts") << sharedHalves + "{{ s.x }}" << slow;
        QTest::newRow("comparing shared parts")
            << sharedHalves + "{% set y = s.x %}" + sharedHalves + "{{ s.x == y }}" << slow;
    }
    void stopsAtItsLimits() {
        QFETCH(QString, source);
        QFETCH(QString, expected);
        VERIFY_CONTAINS(templateRefusal(source.toStdString()), expected);
    }

    void refusesUnsoundInput() {
        QCOMPARE(templateRefusal("\xFF"), "chat.jinja: the template is not UTF-8.");
        VERIFY_CONTAINS(templateRefusal("", {{"text", "\xC3"}}), "not UTF-8");
        VERIFY_CONTAINS(templateRefusal("", {{"number", UINT64_MAX}}), "beyond 64 bits");
        VERIFY_CONTAINS(templateRefusal("", {1, 2}), "must be a JSON object");
        const auto nested = TemplateVariables::parse(std::string(200, '[') + std::string(200, ']'));
        VERIFY_CONTAINS(templateRefusal("", {{"list", nested}}), "nested more than 100 deep");
    }

    void rendersALongConversation() {
        // Gathering the text in a variable copies it at each turn.
        const JinjaTemplate chat("{% set s = namespace(text='') %}{% for message in messages %}"
                                 "{% set s.text = s.text + message.content | trim | tojson %}{% endfor %}{{ s.text }}",
                                 "chat.jinja");
        TemplateVariables variables;
        std::string expected;
        for (int turn = 0; turn < 500; ++turn) {
            const auto content = concat(turn, std::string(8000, 'a'));
            variables["messages"].push_back({{"content", content + "\n"}});
            expected += '"' + content + '"';
        }
        QVERIFY(chat.render(variables) == expected);
    }

    void rendersOnSeveralThreadsAtOnce() {
        const JinjaTemplate chat(iteratingTemplate("0", "s.x + step", 20'000).toStdString() + "{{ s.x }} in all", "t");
        std::vector<std::future<std::string>> results;
        results.reserve(4);
        for (int step = 0; step < 4; ++step)
            results.push_back(std::async(std::launch::async, [chat, step] { return chat.render({{"step", step}}); }));
        for (int step = 0; step < 4; ++step)
            QCOMPARE(results[step].get(), concat(20'000 * step, " in all"));
    }
};

REGISTER_SUITE(JinjaTest);

} // namespace headscope::test

#include "jinjatest.moc"
