#include "tests/support/cli.h"
#include "tests/support/suite.h"

#include <nlohmann/json.hpp>

namespace headscope::test {
namespace {

nlohmann::json taskCases() {
    return nlohmann::json::parse(readFile(fixtureFolder() / "tasks/answers.json"));
}

bool agreesWithin(const nlohmann::json& actual, const nlohmann::json& expected, double tolerance) {
    if (actual.is_array() && expected.is_array())
        return std::ranges::equal(actual, expected, [tolerance](const auto& own, const auto& right) {
            return agreesWithin(own, right, tolerance);
        });
    if (actual.is_number() && expected.is_number())
        return std::abs(actual.get<double>() - expected.get<double>()) <= tolerance;
    return actual == expected;
}

} // namespace

/// Commands on tiny models, against what Transformers and each task's own library gave.
class TaskCasesTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheReferenceValues_data() {
        QTest::addColumn<QString>("spelling");
        for (const auto& each : taskCases())
            QTest::newRow(each.at("name").get<std::string>().c_str()) << QString(each.dump().c_str());
    }

    void givesTheReferenceValues() {
        QFETCH(const QString, spelling);
        const auto wanted = nlohmann::json::parse(spelling.toStdString());
        QStringList arguments;
        for (const auto& argument : wanted.at("arguments"))
            arguments << argument.get<std::string>().c_str();
        const auto answer = run(arguments << "--json");
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        const auto json = nlohmann::json::parse(answer.output.toStdString());
        QVERIFY(!wanted.at("expected").empty());
        for (const auto& [pointer, expected] : wanted.at("expected").items()) {
            const auto& actual = json.at(nlohmann::json::json_pointer(pointer));
            QVERIFY2(agreesWithin(actual, expected, wanted.at("tolerance")),
                     concat(pointer, " is ", actual.dump(), ", not ", expected.dump()).c_str());
        }
    }
};

REGISTER_SUITE(TaskCasesTest);

} // namespace headscope::test

#include "taskcasestest.moc"
