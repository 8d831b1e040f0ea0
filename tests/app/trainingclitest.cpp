#include "tests/support/cli.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <csignal>

namespace headscope::test {
namespace {

QStringList gatesOn(const QString& family, const QString& options) {
    return QString("gates --model %1 --data %1.tsv --batch-tokens 200 --metrics loss --threads 1 --json %2")
        .arg(family, options)
        .split(' ');
}

QStringList into(const fs::path& folder, QStringList arguments) {
    return arguments << "--out" << folder.c_str();
}

/// Sends the signal once the file has been written anew, and returns the status, or -1 for a kill.
int signalAfter(const QStringList& arguments, const fs::path& file, int signal) {
    std::error_code missing;
    const auto before = fs::last_write_time(file, missing);
    QProcess process;
    process.setWorkingDirectory(fixtureFolder().c_str());
    process.start(program(), arguments);
    if (QTest::qWaitFor([&] { return fs::last_write_time(file, missing) != before; }, 60'000))
        kill(static_cast<pid_t>(process.processId()), signal);
    process.waitForFinished();
    return process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1;
}

} // namespace

/// `gates`, `train` and `dynamics`.
class TrainingCliTest : public QObject {
    Q_OBJECT

private slots:
    void gatesReportsAndExportsEachLevel() {
        const Scratch scratch;
        const auto options = gatesOn("marian", "--steps 10 --keep 6,2 --control --format compact --csv");
        const auto answer = run(into(scratch.path("run"), QStringList(options) << scratch.path("history.csv").c_str()));
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        const auto report = answer.json();
        QCOMPARE(report["mode"].text(), "encoder");
        const auto levels = report["levels"].items();
        QCOMPARE(levels.size(), 3U);
        QCOMPARE(levels[0]["name"].text(), "control");
        QCOMPARE(levels[2]["heads_kept"].integer(), 2);
        QCOMPARE(levels[2]["against_control"]["baseline"]["loss"].number(), levels[0]["metrics"]["loss"].number());
        BlockingSession session;
        const auto exported = session.open({.model = scratch.path("run/keep-2")});
        QCOMPARE(infoOf(exported).layout.removedHeads().size(), 6U);
        VERIFY_CONTAINS(readFile(scratch.path("run/keep-2/README.md")).c_str(), "Hard Concrete gates");
        QCOMPARE(std::ranges::count(readFile(scratch.path("history.csv")), '\n'), 1 + 3 * 11);
    }

    void gatesWithoutAControlPrintsATableAndSaysWhatItsFiguresMix() {
        const Scratch scratch;
        auto options = gatesOn("bert", "--steps 10 --lambda 0.001,100 --no-control");
        options.removeOne("--json");
        const auto answer = run(into(scratch.path("run"), options));
        VERIFY_CONTAINS(answer.output, "can hide what pruning costs");
        VERIFY_CONTAINS(answer.output, "lambda-0.001 keeps enc=");
        VERIFY_CONTAINS(answer.output, "lambda-100 keeps enc=");
    }

    void aRunThatIsKilledOrInterruptedResumesToTheSameWeights_data() {
        QTest::addColumn<bool>("hasGates");
        QTest::newRow("gates") << true;
        QTest::newRow("train") << false;
    }
    void aRunThatIsKilledOrInterruptedResumesToTheSameWeights() {
        QFETCH(bool, hasGates);
        const Scratch scratch;
        const auto options = (hasGates ? gatesOn("t5", "--mode all --keep 9") : toyOptions(scratch)) << "--steps"
                                                                                                     << "240"
                                                                                                     << "--resume";
        const auto* model = hasGates ? "keep-9" : "last";
        QCOMPARE(run(into(scratch.path("unbroken"), options)).status, 0);

        const auto broken = into(scratch.path("broken"), options) << "--save-every"
                                                                  << "7";
        const auto state = scratch.path("broken") / (hasGates ? "keep-9.state" : "train.state");
        QCOMPARE(signalAfter(broken, state, SIGKILL), -1);
        QCOMPARE(signalAfter(broken, state, SIGINT), 130);
        QCOMPARE(signalAfter(broken, state, SIGKILL), -1);
        const auto answer = run(broken);
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        VERIFY_CONTAINS(answer.errors, "Resumed at step");
        QVERIFY(tensorsIn(scratch.path("broken") / model) == tensorsIn(scratch.path("unbroken") / model));
    }

    void aLossThatIsNotFiniteStopsTheRunAtItsLastGoodCheckpoint() {
        const Scratch scratch;
        auto options = into(scratch.path("run"), toyOptions(scratch)) << "--resume"
                                                                      << "--save-every"
                                                                      << "1";
        QCOMPARE(run(options + QStringList{"--steps", "5"}).status, 0);
        const auto saved = readFile(scratch.path("run/train.state"));
        options << "--steps"
                << "10";
        const auto answer = run(QStringList(options).replaceInStrings(QRegularExpression(R"(^0\.01$)"), "1e30"));
        QCOMPARE(answer.status, 1);
        VERIFY_CONTAINS(answer.errors, "not finite at step 7. The last good checkpoint, of step 5");
        QVERIFY(readFile(scratch.path("run/train.state")) == saved);
        QCOMPARE(run(options).json()["steps"].integer(), 10);
    }

    void aRunThatDoesNotFitInMemoryIsRefusedBeforeItStarts() {
        const Scratch scratch;
        const auto data = scratch.write("toy.tsv", toyTranslations(50));
        const auto answer =
            run(into(scratch.path("run"), {"train", "--preset", "base", "--data", data.c_str()}), 1 << 30);
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "Training needs about");
        QVERIFY(!fs::exists(scratch.path("run")));
    }

    void aStoredRunOfVersion1StillResumes() {
        const Scratch scratch;
        const auto stored = fixtureFolder() / "../runs";
        const auto recorded = Config::read(stored / "training-v1.json");
        for (const auto& sample : recorded["runs"].items()) {
            const auto folder = scratch.path(sample["folder"].text());
            fs::copy(stored / sample["folder"].text(), folder, fs::copy_options::recursive);
            const auto answer =
                run(into(folder, QProcess::splitCommand(QString::fromStdString(sample["command"].text()))));
            QVERIFY2(answer.status == 0, qPrintable(answer.errors));
            VERIFY_CONTAINS(answer.errors, QString("Resumed at step %1").arg(sample["step"].integer()));
            const auto report = answer.json();
            const auto result = report["levels"] ? report["levels"].items().front() : report;
            VERIFY_CLOSE(result["metrics"]["loss"].number(), sample["loss"].number(), 1e-3);
        }
        QCOMPARE(recorded["runs"].items().size(), 2U);
    }

    void dynamicsPrintsEachCheckpointsShareOfItsDenseScore() {
        const Scratch scratch;
        QCOMPARE(run(into(scratch.path("run"), toyOptions(scratch) << "--epochs"
                                                                   << "2"))
                     .status,
                 0);
        auto options = QString("dynamics --metrics loss --step 25% --remove 75% --threads 1").split(' ')
                       << "--run" << scratch.path("run").c_str() << "--data"
                       << scratch.write("dev.tsv", toyTranslations(60, 2)).c_str();
        VERIFY_CONTAINS(run(options).output, "\nepoch 2 ");
        const auto checkpoints = run(options << "--json").json()["checkpoints"].items();
        QCOMPARE(checkpoints.size(), 2U);
        const auto last = checkpoints.back()["curve"].items().back();
        QCOMPARE(last["heads_removed"].integer(), 9);
        VERIFY_CLOSE(last["relative"].number(), last["baseline"]["loss"].number() / last["metrics"]["loss"].number(),
                     1e-9);
    }

    void badOptionsAreNamed() {
        const Scratch scratch;
        for (const auto& [arguments, cause] : std::map<QStringList, QString>{
                 {gatesOn("bert", "--steps 5"), "Say how hard to prune"},
                 {gatesOn("bert", "--keep 2,x"), "not 'x'"},
                 {gatesOn("bert", "--keep 2,500"), "Keep from 0"},
                 {gatesOn("bert", "--keep 2 --steps 5 --epochs 1"), "either the steps or the epochs"},
                 {gatesOn("bert", "--keep 2 --dropout 1"), "below 1"},
                 {gatesOn("marian", "--keep 2 --mode encoder --kinds cross"), "gates only the encoder"},
                 {toyOptions(scratch) << "--head-counts"
                                      << "4,2",
                  "as in enc=4,2,1"},
                 {{"train", "--data", "gpt2.tsv"}, "translations"}}) {
            const auto answer = run(into(scratch.path("run"), arguments));
            VERIFY_CONTAINS(answer.errors, cause);
            QCOMPARE(answer.status, 2);
            QVERIFY(!fs::exists(scratch.path("run")));
        }
    }
};

REGISTER_SUITE(TrainingCliTest);

} // namespace headscope::test

#include "trainingclitest.moc"
