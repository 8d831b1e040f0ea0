#pragma once

#include "app/gui/state/settings.h"
#include "engine/study/inputs.h"

#include <QStringList>

namespace headscope {

/// What the program's command line asks the window to open.
struct LaunchOptions {
    OpenRequest request;
    QString off;
    QString study;
};

/// `arguments` lack the program's name. Nothing once the help or the version is printed. Throws InputError.
std::optional<LaunchOptions> parseLaunchOptions(const QStringList& arguments, const Preferences& preferences = {});

} // namespace headscope
