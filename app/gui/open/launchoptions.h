#pragma once

#include "app/gui/state/settings.h"

#include <QCommandLineParser>

namespace headscope {

/// What the program's command line asks the window to open.
struct LaunchOptions {
    OpenRequest request;
    QString off;
    QString study;
};

/// Declares the options on `parser` and reads `arguments`, the program's name first. Throws InputError.
LaunchOptions parseLaunchOptions(QCommandLineParser& parser, const QStringList& arguments,
                                 const Preferences& preferences = {});

} // namespace headscope
