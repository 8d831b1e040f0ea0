#pragma once

#include <QTest>
#include <functional>

namespace headscope::test {

/// Suites by their class's name in lower case, which is also their file's name.
std::map<QString, std::function<std::unique_ptr<QObject>()>>& suites();

template <typename Suite>
bool registerSuite() {
    const auto name = QString(Suite::staticMetaObject.className()).section("::", -1).toLower();
    return suites().emplace(name, [] { return std::make_unique<Suite>(); }).second;
}

} // namespace headscope::test

#define REGISTER_SUITE(Suite) static const bool isRegistered##Suite = registerSuite<Suite>()

/// Begins a slow test in a suite of quick ones. The preset `all` sets the variable.
#define ONLY_IN_SECOND_TIER()                                                                                          \
    do {                                                                                                               \
        if (!qEnvironmentVariableIsSet("HEADSCOPE_SECOND_TIER"))                                                       \
            QSKIP("packaging/test.sh --all runs it");                                                                  \
    } while (false)

#define VERIFY_CLOSE(actual, expected, tolerance)                                                                      \
    do {                                                                                                               \
        const double actualValue = (actual), expectedValue = (expected);                                               \
        QVERIFY2(std::abs(actualValue - expectedValue) <= (tolerance),                                                 \
                 qPrintable(QString("%1, expected %2").arg(actualValue, 0, 'g', 10).arg(expectedValue, 0, 'g', 10)));  \
    } while (false)

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        QString wholeText;                                                                                             \
        wholeText = (text);                                                                                            \
        QVERIFY2(wholeText.contains(part), qPrintable("The text is: " + wholeText));                                   \
    } while (false)
