#include "tests/support/suite.h"

#include "widgets/theme.h"

#include <QApplication>
#include <QTemporaryDir>

std::map<QString, std::function<std::unique_ptr<QObject>()>>& headscope::test::suites() {
    static std::map<QString, std::function<std::unique_ptr<QObject>()>> all;
    return all;
}

/// headscope-tests SUITE [Qt Test arguments]
int main(int argc, char** argv) {
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.path().toUtf8());
    qputenv("XDG_DATA_HOME", home.path().toUtf8());
    qputenv("XDG_STATE_HOME", home.path().toUtf8());
    qputenv("XDG_RUNTIME_DIR", home.path().toUtf8());
    // Only the suite of real models reaches the network or the user's caches.
    if (argc < 2 || std::string_view(argv[1]) != "realjobstest") {
        qputenv("XDG_CACHE_HOME", home.path().toUtf8());
        qputenv("HF_HUB_OFFLINE", "1");
        for (const char* variable : {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN"})
            qunsetenv(variable);
    }
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);

    headscope::applyTheme(headscope::Theme::Light);
    const auto arguments = QApplication::arguments().mid(1);
    const auto suite = headscope::test::suites().find(arguments.value(0));
    if (suite == headscope::test::suites().end()) {
        for (const auto& [name, create] : headscope::test::suites())
            qWarning("Usage: headscope-tests %s", qPrintable(name));
        return 2;
    }
    return QTest::qExec(suite->second().get(), arguments);
}
