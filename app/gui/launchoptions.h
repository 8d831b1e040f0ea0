#pragma once

#include "engine/core/requests.h"

#include <QCommandLineParser>

namespace headscope {

/// What the program's command line asks the window to open.
struct LaunchOptions {
    OpenRequest request;
    QString off;
};

/// Declares the options on `parser` and reads `arguments`, the program's name first. Throws InputError.
LaunchOptions parseLaunchOptions(QCommandLineParser& parser, const QStringList& arguments);

} // namespace headscope
