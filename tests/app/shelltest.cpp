#include "tests/support/cli.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

namespace headscope::test {
namespace {

/// What bash offers for the last word.
QStringList offersAfter(const QStringList& words) {
    constexpr auto script = R"(source <("$0" completion --shell bash); COMP_WORDS=(headscope-cli "$@"); COMP_CWORD=$#
        _headscope_cli headscope-cli "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}")";
    return runProgram("bash", QStringList{"-c", script, program()} + words)
        .output.trimmed()
        .split(' ', Qt::SkipEmptyParts);
}

QStringList matchesOf(const char* pattern, const QString& text) {
    QStringList found;
    for (const auto& match : QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(text))
        found << match.captured(1);
    return found;
}

} // namespace

class ShellTest : public QObject {
    Q_OBJECT

private slots:
    void bashCompletesCommandsOptionsAndChoices() {
        QCOMPARE(offersAfter({"hea"}), (QStringList{"heads", "head"}));
        QCOMPARE(offersAfter({"prune", "--max-d"}), QStringList{"--max-drop"});
        QCOMPARE(offersAfter({"eval", "--json", "--max-d"}), QStringList());
        QCOMPARE(offersAfter({"heads", "--score", "a"}), (QStringList{"attnlrp", "ablation"}));
        QCOMPARE(offersAfter({"export", "--format", "=", "co"}), (QStringList{"compatible", "compact"}));
        QCOMPARE(offersAfter({"eval", "--limit", ""}), QStringList());
    }

    void theManPageAndEveryShellHaveAllOfTheHelp() {
        const auto commands = matchesOf("^  ([a-z-]+) {2,}", run("--help").output);
        QVERIFY(commands.size() > 20);
        const auto page = run("man").output.remove("\\&").replace("\\-", "-");
        const auto zsh = run("completion --shell zsh").output, fish = run("completion --shell fish").output;
        for (const auto& command : commands) {
            const auto section = page.section(".SS " + command + '\n', 1).section("\n.S", 0, 0);
            const auto specifications = zsh.section("    " + command + ") _arguments", 1).section(" ;;\n", 0, 0);
            for (const auto& option : matchesOf("^  (--[a-z0-9-]+)", run(command + " --help").output)) {
                VERIFY_CONTAINS(section, "\\fB" + option + "\\fR");
                VERIFY_CONTAINS(specifications, QRegularExpression(option + "=?\\["));
                QVERIFY2(fish.contains("_from " + command + "' -l " + option.mid(2) + ' '), qPrintable(option));
            }
        }
    }

    /// The added LibTorch is the program's own here, by way of a folder with a space in its name.
    void theProgramStartsAgainOnTheLibTorchThatWasAdded() {
        const Scratch scratch;
        const fs::path own =
            matchesOf("=> (.*)/libtorch_cpu.so", runProgram("ldd", {program()}).output).at(0).toStdString();
        if (runProgram("ldd", {program()}).output.contains("libtorch_cuda.so"))
            QSKIP("This build links CUDA itself");
        const auto header = QString::fromStdString(readFile(own / "../include/torch/headeronly/version.h"));
        const auto release = matchesOf("\"(\\d+\\.\\d+\\.\\d+)", header).at(0).toStdString();
        const auto added = scratch.path("my data") / ("cuda-" + release) / "torch";
        fs::create_directories(added.parent_path());
        fs::create_directory_symlink(own.parent_path(), added);
        const auto answer = runProgram(
            "env", {"LD_DEBUG=files", "HEADSCOPE_CUDA_HOME=" + QString(scratch.path("my data").c_str()), program(),
                    "eval", "--model", "bert", "--data", "bert.tsv", "--device", "cpu", "--json"});
        QCOMPARE(answer.json()["examples"].integer(), 48);
        QCOMPARE(matchesOf("calling init: (/proc/self/fd/\\d+/libtorch_cpu.so)", answer.errors).size(), 1);
    }
};

REGISTER_SUITE(ShellTest);

} // namespace headscope::test

#include "shelltest.moc"
