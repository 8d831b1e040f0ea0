#pragma once

#include "tests/support/fixture.h"

#include <QCoreApplication>
#include <QProcess>
#include <sys/resource.h>

namespace headscope::test {

struct Answer {
    int status = 0;
    QString output;
    QString errors;

    Config json() const { return Config::parse(output.toStdString(), "standard output"); }
};

inline QString program() {
    return QCoreApplication::applicationDirPath() + "/headscope-cli";
}

/// Runs headscope-cli in the fixtures' folder.
inline Answer run(const QStringList& arguments, rlim_t memoryCap = RLIM_INFINITY) {
    QProcess process;
    process.setWorkingDirectory(fixtureFolder().c_str());
    if (memoryCap != RLIM_INFINITY)
        process.setChildProcessModifier([cap = rlimit{memoryCap, memoryCap}] { setrlimit(RLIMIT_DATA, &cap); });
    process.start(program(), arguments);
    process.waitForFinished(120'000);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

inline Answer run(const QString& commandLine) {
    return run(QProcess::splitCommand(commandLine));
}

} // namespace headscope::test
