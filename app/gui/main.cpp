#include "app/gui/shell/mainwindow.h"
#include "engine/core/errors.h"
#include "engine/core/version.h"
#include "engine/model/runtime/runtime.h"

#include <QApplication>
#include <QLocale>
#include <csignal>
#include <iostream>

namespace {

using namespace headscope;

constexpr int badUsage = 2;

bool hasDisplay() {
    return !std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                                qEnvironmentVariableIsEmpty);
}

} // namespace

int main(int argc, char** argv) {
    prepareProcess(argv);
    // A limit on the size of files is then an error to report, and does not end the program.
    std::signal(SIGXFSZ, SIG_IGN);
    QApplication::setApplicationName("Headscope");
    QApplication::setApplicationVersion(headscope::releaseNumber().c_str());
    QApplication::setDesktopFileName("headscope");
    const auto application =
        hasDisplay() ? std::make_unique<QApplication>(argc, argv) : std::make_unique<QCoreApplication>(argc, argv);
    std::optional<LaunchOptions> options;
    try {
        options = parseLaunchOptions(QCoreApplication::arguments().mid(1), Preferences::load());
        if (options && !hasDisplay())
            throw InputError("There is no display. Use headscope-cli, whose --study saves results for the window.");
    } catch (const InputError& error) {
        std::cerr << "error: " << error.what() << '\n';
        return badUsage;
    }
    if (!options)
        return 0;
    // Axes and fields are to spell numbers as the figures, files and commands do.
    QLocale::setDefault(QLocale::c());
    applyTheme(Preferences::load().theme);
    MainWindow window;
    window.start(*options);
    return QApplication::exec();
}
