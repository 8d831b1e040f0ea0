#pragma once

#include "tests/support/fixture.h"

#include <QCoreApplication>
#include <QProcess>
#include <csignal>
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

/// In the fixtures' folder.
inline Answer runProgram(const QString& path, const QStringList& arguments, rlim_t memoryCap = RLIM_INFINITY) {
    QProcess process;
    process.setWorkingDirectory(fixtureFolder().c_str());
    if (memoryCap != RLIM_INFINITY)
        process.setChildProcessModifier([cap = rlimit{memoryCap, memoryCap}] { setrlimit(RLIMIT_DATA, &cap); });
    process.start(path, arguments);
    process.waitForFinished(120'000);
    return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1, process.readAllStandardOutput(),
            process.readAllStandardError()};
}

inline Answer run(const QStringList& arguments, rlim_t memoryCap = RLIM_INFINITY) {
    return runProgram(program(), arguments, memoryCap);
}

/// One of the inputs that once misled the program.
inline QString casePath(const std::string& name) {
    return (fixtureFolder().parent_path() / "cases" / name).c_str();
}

inline Answer run(const QString& commandLine) {
    return run(QProcess::splitCommand(commandLine));
}

/// Sends the signal once the program has said `cue` so many times.
inline Answer runUntil(const QString& command, const QByteArray& cue, int times, int signal) {
    QProcess process;
    process.setWorkingDirectory(fixtureFolder().c_str());
    process.start(program(), QProcess::splitCommand(command));
    process.setReadChannel(QProcess::StandardError);
    QByteArray errors;
    while (errors.count(cue) < times && process.waitForReadyRead(60'000))
        errors += process.readAll();
    ::kill(static_cast<pid_t>(process.processId()), signal);
    process.waitForFinished();
    return {process.exitCode(), process.readAllStandardOutput(), errors + process.readAllStandardError()};
}

} // namespace headscope::test
