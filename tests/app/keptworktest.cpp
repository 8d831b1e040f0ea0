#include "engine/analyses/evaluate/evaluate.h"
#include "engine/io/writerturn.h"
#include "tests/support/manyrows.h"
#include "tests/support/studybench.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <csignal>
#include <list>

namespace headscope::test {
namespace {

QString evaluating(const fs::path& study, const QString& off = "enc.0.1") {
    return QString("eval --model bert --data bert.tsv --off %1 --study %2").arg(off, study.c_str());
}

void zeroSomeBytes(const fs::path& file, const std::string& tensor) {
    const auto tensors = indexSafetensors(file);
    const auto found =
        std::ranges::find_if(tensors, [&](const auto& entry) { return entry.first.find(tensor) != std::string::npos; });
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    stream.seekp(static_cast<std::streamoff>(found->second.offset)).write(std::string(16, '\0').data(), 16);
}

} // namespace

/// No finished work is lost, and what is shared holds nothing local.
class KeptWorkTest : public QObject {
    Q_OBJECT

private slots:
    void aPruningThatIsSignalledPrintsKeepsAndResumesToTheSameModel_data() {
        QTest::addColumn<int>("signal");
        QTest::addColumn<QString>("options");
        QTest::newRow("Ctrl-C") << SIGINT << "--remove 90%";
        QTest::newRow("SIGTERM, in a study") << SIGTERM << "--max-drop 60 --study %1/run.headscope";
        QTest::newRow("SIGHUP, michel") << SIGHUP << "--remove 90% --method michel";
    }
    void aPruningThatIsSignalledPrintsKeepsAndResumesToTheSameModel() {
        QFETCH(int, signal);
        QFETCH(QString, options);
        const Scratch whole, broken;
        const auto data = manyRows(whole, "rows.tsv", 1500);
        const auto commandIn = [&](const Scratch& scratch) {
            return QString("prune --model distilbert --json --data " + data + " --out %1/out " + options)
                .replace("%1", scratch.path().c_str());
        };
        const auto expected = run(commandIn(whole)).json();
        const auto stopped = runUntil(commandIn(broken), "Heads removed", 3, signal);
        QCOMPARE(stopped.status, 130);
        QVERIFY(!stopped.json()["finished"].flag() && stopped.json()["heads_removed"].integer() > 0);
        QVERIFY(fs::exists(stopped.json()["study"].text()) && !fs::exists(broken.path("out")));

        const auto resumed = run(commandIn(broken));
        VERIFY_CONTAINS(resumed.errors, "Resuming from");
        QVERIFY(!resumed.errors.contains("Heads removed: 0."));
        QCOMPARE(resumed.json()["curve"].spelling(), expected["curve"].spelling());
        QVERIFY(tensorsIn(broken.path("out")) == tensorsIn(whole.path("out")));
        QCOMPARE(fs::exists(stopped.json()["study"].text()), options.contains("--study"));
    }

    void aSearchForAnotherFormatsShapesLeavesAKeptRun() {
        const Scratch scratch;
        const auto search = "prune --model distilbert --speedup 1.2 --speed-by operations --json --data " +
                            manyRows(scratch, "rows.tsv", 60);
        const fs::path kept = run(search).json()["study"].text();
        QCOMPARE(run(search + " --format stock --out " + scratch.path("out").c_str()).status, 0);
        QVERIFY(fs::exists(kept));
    }

    void refittedWeightsWithoutAnExportAreKeptAndTheBareMaskHasItsOwnFigure() {
        const Scratch scratch;
        const auto second = manyRows(scratch, "rows.tsv", 60);
        const auto json =
            run("prune --model distilbert --data distilbert.tsv --remove 50% --metrics loss --json --eval-data " +
                second)
                .json();
        const auto lossOf = [&second](const QString& options) {
            return run("eval --json --data " + second + ' ' + options).json()["metrics"]["loss"].number();
        };
        VERIFY_CLOSE(lossOf(("--model distilbert --off " + join(texts(json["removed"]), ",")).c_str()),
                     json["original_weights"]["metrics"]["loss"].number(), 1e-5);
        const fs::path study = json["study"].text();
        QCOMPARE(run(QString("export --study %1 --out %2").arg(study.c_str(), scratch.path("out").c_str())).status, 0);
        VERIFY_CLOSE(lossOf(QString("--model ") + scratch.path("out").c_str()), json["metrics"]["loss"].number(), 1e-4);
        QCOMPARE(jsonOfStudy(study)["weights"].size(), 1U);
    }

    void aStoppedRunLeavesAFinishedCurveAndItsWeightsStayWithinReach() {
        const Scratch scratch;
        const QString study = scratch.path("a.headscope").c_str();
        const auto options =
            QString(" --model distilbert --data %1 --study %2").arg(manyRows(scratch, "rows.tsv", 1500), study);
        const auto finished = run("prune --remove 50% --json" + options).json();
        QCOMPARE(runUntil("prune --remove 90%" + options, "Heads removed", 2, SIGINT).status, 130);
        QCOMPARE(jsonOfStudy(study.toStdString())["results"]["curves"].size(), 2U);

        run(QString("eval --off ") + join(texts(finished["removed"]), ",").c_str() + options);
        const auto exporting = QString("export --json --study %1 --out %1.out").arg(study);
        const auto name = QString("\"Command line: pruned, %1 off\"").arg(finished["heads_removed"].integer());
        VERIFY_CONTAINS(run(exporting).errors, name + " (own weights)");
        QCOMPARE(run(exporting + " --mask " + name).json()["headline"].text(), finished["headline"].text());
    }

    void aStudyHoldsEachLevelOfGatesOnce() {
        const Scratch scratch;
        const auto study = scratch.path("a.headscope");
        run(QString("gates --model bert --data bert.tsv --keep 8,6,4 --steps 2 --out %1 --study %2")
                .arg(scratch.path("run").c_str(), study.c_str()));
        const auto json = jsonOfStudy(study);
        QCOMPARE(json["weights"].size(), 3U);
        QCOMPARE(json["results"]["curves"][0]["points"].size(), 5U);
    }

    void theOldestKeptRunGoesOnlyWithAWord() {
        const Scratch scratch;
        const auto pruning = [&scratch](int seed) {
            return runProgram("env",
                              {QString("XDG_STATE_HOME=") + scratch.path().c_str(), program(), "prune", "--model",
                               "bert", "--data", "bert.tsv", "--remove", "10%", "--seed", QString::number(seed)});
        };
        QVERIFY(!pruning(1).errors.contains("has been removed"));
        const auto oldest = fs::directory_iterator(scratch.path("headscope"))->path();
        for (int copy = 0; copy < 9; ++copy)
            scratch.write(concat("headscope/prune-", copy), "");
        fs::last_write_time(oldest, fs::file_time_type::clock::now() - std::chrono::hours(1));
        VERIFY_CONTAINS(pruning(2).errors, QString("has been removed: ") + oldest.c_str());
        QVERIFY(!fs::exists(oldest));
    }

    void targetsAreCheckedBeforeTheWork() {
        const Scratch scratch;
        const auto study = scratch.path("a.headscope"), locked = scratch.write("locked.csv", "mine");
        run(evaluating(study));
        fs::permissions(locked, fs::perms::owner_read);
        fs::copy(fixtureFolder().parent_path() / "runs/train-v1", scratch.path("run"));
        for (const auto& target : {study, locked, scratch.path("run/train.state"), scratch.path("run/training.json")}) {
            const auto before = readFile(target);
            const auto answer = run(QString("prune --model bert --data bert.tsv --remove 25% --csv ") + target.c_str());
            QCOMPARE(answer.status, 2);
            QVERIFY(!answer.errors.contains("Heads removed") && readFile(target) == before);
        }
        fs::create_directory(scratch.path("res"));
        const auto inside = run(QString("prune --model bert --data bert.tsv --remove 25% --out %1 --csv %1/curve.csv")
                                    .replace("%1", scratch.path("res").c_str()));
        QCOMPARE(inside.status, 2);
        VERIFY_CONTAINS(inside.errors, "--csv lies in the folder of --out");
    }

    void aLimitOnFileSizesCostsOnlyTheFilesThatExceedIt() {
        const Scratch scratch;
        const auto command = evaluating(scratch.path("a.headscope")) + " --json --csv " + scratch.path("a.csv").c_str();
        const auto answer = runProgram("bash", {"-c", "ulimit -f 1; exec \"$0\" " + command, program()});
        QCOMPARE(answer.status, 1);
        VERIFY_CONTAINS(answer.errors, "not added to the study");
        QVERIFY(answer.json()["metrics"]["accuracy"].number() > 0);
        QCOMPARE(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
        QVERIFY(fs::exists(scratch.path("a.csv")));
    }

    void whatAKilledWriterLeftGoesAndALiveOnesFileStays() {
        const Scratch scratch;
        const auto dead = scratch.write(".a.headscope.1.partial", "half"),
                   live = scratch.write(".a.headscope.2.partial", "half");
        const auto claim = scratch.write(".a.headscope.lock", "another-machine 1");
        fs::last_write_time(claim, fs::file_time_type::clock::now() - std::chrono::minutes(5));
        File writer(live, File::Mode::Append);
        QVERIFY(writer.tryLock());
        QCOMPARE(run(evaluating(scratch.path("a.headscope"))).status, 0);
        QVERIFY(!fs::exists(dead) && !fs::exists(claim) && fs::exists(live));
    }

    void writersLoseNothingWithoutLocksAndThroughLinks() {
        const Scratch scratch;
        const auto study = scratch.path("a.headscope");
        run(evaluating(study, "enc.1.0"));
        std::list<QProcess> writers;
        auto environment = QProcessEnvironment::systemEnvironment();
        environment.insert("LD_PRELOAD", QCoreApplication::applicationDirPath() + "/libheadscope-no-locks.so");
        {
            // So that all arrive while another has the turn.
            const WriterTurn turn(study);
            for (int index = 0; index < 6; ++index) {
                const auto link = scratch.path(concat("folder", index)) / "link.headscope";
                fs::create_directory(link.parent_path());
                fs::create_symlink(study, link);
                auto& writer = writers.emplace_back();
                writer.setWorkingDirectory(fixtureFolder().c_str());
                writer.setProcessEnvironment(environment);
                writer.start(program(), QProcess::splitCommand(
                                            evaluating(link, QString("enc.%1.%2").arg(index / 3 * 2).arg(index % 3))));
            }
            QVERIFY(!writers.front().waitForFinished(2500));
        }
        for (auto& writer : writers) {
            writer.waitForFinished();
            QVERIFY2(writer.exitCode() == 0, writer.readAllStandardError());
        }
        QCOMPARE(jsonOfStudy(study)["results"]["evaluations"].size(), 7U);
    }

    void damagedTensorsAreFoundByTheirChecksum() {
        const Scratch scratch;
        const QString study = scratch.path("a.headscope").c_str();
        run("prune --model bert --data bert.tsv --remove 25% --study " + study);
        zeroSomeBytes(study.toStdString(), "weights/0");
        const auto training =
            QString("gates --model bert --data bert.tsv --keep 8 --steps 2 --no-control --resume --out ") +
            scratch.path("run").c_str();
        run(training);
        zeroSomeBytes(scratch.path("run/keep-8.state"), "LayerNorm.weight");
        for (const auto& answer : {run(QString("export --study %1 --out %1.out").arg(study)), run(training)}) {
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, "do not match its checksum");
        }
    }

    void scoringHeadsKeepsAStudysSearchAndMetric() {
        const Scratch scratch;
        const auto options =
            QString(" --model t5 --data t5.tsv --limit 4 --study ") + scratch.path("a.headscope").c_str();
        run("eval --metrics chrf --max-new-tokens 7" + options);
        QCOMPARE(run("heads --score confidence" + options).status, 0);
        const auto json = jsonOfStudy(scratch.path("a.headscope"));
        QCOMPARE(json["decoding"]["max_new_tokens"].get<int>(), 7);
        QCOMPARE(json["metric"].get<std::string>(), "chrf");
    }

    void anExportHasNoLocalPathAndEveryChatTemplate() {
        const Scratch scratch;
        const auto model = scratch.copyModel("llama");
        Scratch::patchJson(model / "config.json", concat(R"({"_name_or_path": ")", model.string(),
                                                         R"(", "auto_map": {"AutoModel": "own.Model"}})"));
        Scratch::patchJson(model / "tokenizer_config.json",
                           concat(R"({"special_tokens_map_file": ")", model.string(), R"(/map.json"})"));
        fs::create_directory(model / "additional_chat_templates");
        writeFileAtomically(model / "additional_chat_templates/tools.jinja", "{{ tools }}");
        const auto answer = run(QString("export --model %1 --off dec.0.1 --data llama.tsv --max-length 5 --out %2")
                                    .arg(model.c_str(), scratch.path("out").c_str()));
        VERIFY_CONTAINS(answer.errors, "(auto_map), which is not run");
        QCOMPARE(readFile(scratch.path("out/additional_chat_templates/tools.jinja")), "{{ tools }}");
        QVERIFY(!Config::read(scratch.path("out/config.json"))["auto_map"]);
        VERIFY_CONTAINS(cardOf({scratch.path("out")}), "Examples cut to the limit of 5 tokens");
        for (const auto& entry : fs::recursive_directory_iterator(scratch.path("out")))
            QVERIFY2(entry.is_directory() || readFile(entry).find(scratch.path().string()) == std::string::npos,
                     entry.path().c_str());
    }

    void aStudyThatReliedOnTheGuessAtAnEncodingOpensAndIsSavedAgain() {
        const Scratch scratch;
        BlockingSession engine;
        auto path = fixtureFolder().parent_path() / "studies/v1/guessed.headscope";
        for (int time = 0; time < 2; ++time) {
            const auto study = openStudy(engine, {path}).study;
            QVERIFY(study.staleness.empty());
            const auto& example = infoOf(study.sets.front()).examples.front();
            QCOMPARE(example.text + example.references.front(), "The caf\u00E9 is closed.Das Caf\u00E9 ist zu.");
            QCOMPARE(study.all<ImpactAnalysis>().size(), 1U);
            saveStudy(engine, path = scratch.path("again.headscope"), study);
        }
    }
};

REGISTER_SUITE(KeptWorkTest);

} // namespace headscope::test

#include "keptworktest.moc"
