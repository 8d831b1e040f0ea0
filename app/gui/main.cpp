#include "app/gui/shell/mainwindow.h"
#include "engine/core/errors.h"

#include <QApplication>
#include <QLocale>
#include <csignal>
#include <iostream>

namespace {

using namespace headscope;

constexpr int badUsage = 2;

/// Reads the command line, and answers --help and --version.
std::optional<LaunchOptions> readOptions(const QCoreApplication& application) {
    QCommandLineParser parser;
    try {
        auto options = parseLaunchOptions(parser, QCoreApplication::arguments(), Preferences::load());
        parser.process(application);
        return options;
    } catch (const InputError& error) {
        std::cerr << "error: " << error.what() << " See headscope --help.\n";
        return std::nullopt;
    }
}

bool hasDisplay() {
    return !std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                                qEnvironmentVariableIsEmpty);
}

} // namespace

int main(int argc, char** argv) {
    // A limit on the size of files is then an error to report, and does not end the program.
    std::signal(SIGXFSZ, SIG_IGN);
    QApplication::setApplicationName("Headscope");
    QApplication::setApplicationVersion(HEADSCOPE_VERSION);
    QApplication::setDesktopFileName("headscope");
    if (!hasDisplay()) {
        if (readOptions(QCoreApplication(argc, argv)))
            std::cerr << "error: There is no display. Use headscope-cli, whose --study saves results for the window.\n";
        return badUsage;
    }
    const QApplication application(argc, argv);
    const auto options = readOptions(application);
    if (!options)
        return badUsage;
    // Axes and fields are to spell numbers as the figures, files and commands do.
    QLocale::setDefault(QLocale::c());
    applyTheme(Preferences::load().theme);
    MainWindow window;
    window.start(*options);
    return QApplication::exec();
}
