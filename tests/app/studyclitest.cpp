#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/gates/gates.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/sentences/sentences.h"
#include "engine/analyses/sweep/sweep.h"
#include "tests/support/studybench.h"
#include "tests/support/studydriver.h"

#include <csignal>

namespace headscope::test {
namespace {

QStringList commandOn(const Scratch& scratch, const QString& words) {
    return words.split(' ') << "--threads"
                            << "1"
                            << "--json"
                            << "--study" << scratch.path("a.headscope").c_str();
}

Study studyIn(BlockingSession& engine, const Scratch& scratch) {
    return openStudy(engine, {scratch.path("a.headscope")}).study;
}

} // namespace

class StudyCliTest : public QObject {
    Q_OBJECT

private slots:
    void commandsAddToOneStudyAndRepeatsReplace() {
        const Scratch scratch;
        const QString data = " --model bert --data bert.tsv --ablation mean";
        Answer last;
        for (const auto* command : {"heads --score ablation --heads enc.0.*", "heads --score ablation --heads enc.1.0",
                                    "sentences --off enc.0.1", "eval --off enc.0.1", "eval --off enc.0.1"}) {
            last = run(commandOn(scratch, command + data));
            QVERIFY2(last.status == 0, qPrintable(last.errors));
        }
        BlockingSession engine;
        const auto study = studyIn(engine, scratch);
        QCOMPARE(study.history.size(), 3U);
        QCOMPARE(study.references.size(), 1U);
        QCOMPARE(study.all<SweepAnalysis>().size(), 1U);
        QCOMPARE(study.latest<SweepAnalysis>()->trials.size(), 5U);
        QCOMPARE(study.all<SentenceAnalysis>().size(), 1U);
        QCOMPARE(study.all<ImpactAnalysis>().size(), 1U);
        const auto& evaluation = *study.latest<ImpactAnalysis>()->evaluation;
        QVERIFY(evaluation.mask == study.history.at(study.currentEdit).mask);
        QCOMPARE(evaluation.estimates.back().value, last.json()["metrics"]["loss"].number());
    }

    void twoFilesOfTheSameExamplesStayTwoSets() {
        const Scratch scratch;
        fs::copy(fixtureFolder() / "bert.tsv", scratch.path("copy.tsv"));
        const auto answer = run(commandOn(scratch, "eval --model bert --data bert.tsv --off enc.0.1")
                                << "--eval-data" << scratch.path("copy.tsv").c_str());
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        BlockingSession engine;
        QCOMPARE(studyIn(engine, scratch).all<ImpactAnalysis>().size(), 2U);
    }

    void curvesOfOtherMethodsStayInAStudy() {
        const Scratch scratch;
        for (const auto* method : {"refit", "michel", "random", "michel"}) {
            const auto answer =
                run(commandOn(scratch, QString("prune --model bert --data bert.tsv --remove 25% --method ") + method));
            QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        }
        BlockingSession engine;
        const auto study = studyIn(engine, scratch);
        std::set<int> ids;
        for (const auto* pruning : study.all<PruneAnalysis>())
            ids.insert(pruning->curve.id);
        QCOMPARE(study.all<PruneAnalysis>().size(), 3U);
        QCOMPARE(ids.size(), 3U);
    }

    void gatesLeaveTheHeldOutSetFirstAndAnInterruptionLosesNoLevel() {
        const PruningSets sets;
        const auto& scratch = sets.scratch;
        const auto gates = [&](const QString& options) {
            return commandOn(scratch, "gates --model distilbert --batch-tokens 200 --resume " + options)
                   << "--data" << scratch.path("train.tsv").c_str() << "--eval-data" << scratch.path("dev.tsv").c_str()
                   << "--out";
        };
        QCOMPARE(run(gates("--keep 6 --steps 3") << scratch.path("run").c_str()).status, 0);

        QProcess process;
        process.setWorkingDirectory(fixtureFolder().c_str());
        process.start(program(), gates("--keep 4 --steps 1000000 --no-control") << scratch.path("other").c_str());
        QByteArray notes;
        QVERIFY(
            QTest::qWaitFor([&] { return (notes += process.readAllStandardError()).contains("Step 0 of"); }, patience));
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished(patience) && process.exitCode() == 130);

        BlockingSession engine;
        const auto study = studyIn(engine, scratch);
        QCOMPARE(infoOf(study.sets.front()).request.data.path.filename(), "dev.tsv");
        QVERIFY(study.latest<GateAnalysis>()->find({.heads = 6}));
    }

    void aReportKeepsTheDoubtsAboutResultsOtherThanTheMasks() {
        const Scratch scratch;
        const QString data = " --model bert --data bert.tsv";
        const auto headline = run(commandOn(scratch, "prune --max-drop 0.01" + data)).json()["headline"].text();
        for (const auto* command : {"all-but-one --metric loss", "eval --off enc.0.1"})
            QCOMPARE(run(commandOn(scratch, command + data)).status, 0);
        const auto page = scratch.path("a.html");
        QCOMPARE(
            run(QStringList{"report", "--study", scratch.path("a.headscope").c_str(), "--out", page.c_str()}).status,
            0);
        QVERIFY(headline.size() > 30);
        VERIFY_CONTAINS(toQString(readFile(page)), toQString(headline.substr(0, 30)));
        VERIFY_CONTAINS(toQString(readFile(page)), "flatter survivors");
    }

    void commandsThatRunAtOnceLoseNothing() {
        const Scratch scratch;
        std::array<QProcess, 4> processes;
        for (int head = 0; auto& process : processes) {
            process.setWorkingDirectory(fixtureFolder().c_str());
            process.start(program(),
                          commandOn(scratch, QString("eval --model bert --data bert.tsv --off enc.0.%1").arg(head++)));
        }
        for (auto& process : processes)
            QVERIFY(process.waitForFinished(patience) && process.exitCode() == 0);
        BlockingSession engine;
        QCOMPARE(studyIn(engine, scratch).all<ImpactAnalysis>().size(), processes.size());
    }

    void refusesWhatDoesNotBelongBeforeAnyWork() {
        const Scratch scratch;
        QCOMPARE(run(commandOn(scratch, "eval --model bert --data bert.tsv")).status, 0);
        QCOMPARE(run(commandOn(scratch, "eval --model bert --data bert.tsv --limit 9")).status, 0);
        const auto before = readFile(scratch.path("a.headscope"));
        for (const auto& [command, cause] :
             {std::pair{"eval --model distilbert --data distilbert.tsv", "a study of another model"},
              {"eval --model bert --data bert.tsv --seed 3", "another --seed"},
              {"eval --model bert --data bert.tsv --limit 8", "would have 3 test sets"},
              {"roles --model bert", "Name one (--data)"}}) {
            const auto answer = run(commandOn(scratch, command));
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, cause);
            QCOMPARE(answer.output, "");
        }
        QCOMPARE(readFile(scratch.path("a.headscope")), before);
        scratch.write("a.headscope", "my notes");
        VERIFY_CONTAINS(run(commandOn(scratch, "eval --model bert --data bert.tsv")).errors, "not a Headscope study");
        QCOMPARE(readFile(scratch.path("a.headscope")), "my notes");
    }

    void ctrlCKeepsASweepsFinishedHeads() {
        ONLY_IN_SECOND_TIER();
        const Scratch scratch;
        const auto table = readFile(fixtureFolder() / "t5.tsv");
        auto longer = table;
        for (int copy = 0; copy < 30; ++copy)
            longer += table.substr(table.find('\n') + 1);
        const auto progress = scratch.path("trials.json");
        QProcess process;
        process.setWorkingDirectory(fixtureFolder().c_str());
        process.start(program(), commandOn(scratch, "heads --score ablation --model t5")
                                     << "--data" << scratch.write("long.tsv", longer).c_str() << "--resume"
                                     << progress.c_str());
        QVERIFY(QTest::qWaitFor([&progress] { return fs::exists(progress); }, patience));
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished(patience));
        QCOMPARE(process.exitCode(), 130);
        BlockingSession engine;
        const auto study = studyIn(engine, scratch);
        const auto done = study.all<SweepAnalysis>().at(0)->trials.size();
        QVERIFY(done > 0 && done < infoOf(study.sets.front()).layout.heads().size());
    }
};

REGISTER_SUITE(StudyCliTest);

} // namespace headscope::test

#include "studyclitest.moc"
