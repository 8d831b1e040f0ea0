#include "app/gui/launchoptions.h"
#include "app/gui/mainwindow.h"

#include <QApplication>
#include <iostream>

int main(int argc, char** argv) {
    using namespace headscope;
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Headscope");
    QApplication::setApplicationVersion(HEADSCOPE_VERSION);

    QCommandLineParser parser;
    LaunchOptions options;
    try {
        options = parseLaunchOptions(parser, QApplication::arguments());
    } catch (const InputError& error) {
        std::cerr << "error: " << error.what() << " See headscope --help.\n";
        return 2;
    }
    // Answers --help and --version.
    parser.process(application);

    MainWindow window;
    window.show();
    if (options.request.model.empty())
        window.prefill(options.request);
    else
        window.open(options.request, options.off);
    return QApplication::exec();
}
