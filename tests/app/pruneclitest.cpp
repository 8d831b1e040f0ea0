#include "tests/support/cli.h"
#include "tests/support/exportbench.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

Answer prune(const QString& options) {
    return run("prune --model bert --data bert.tsv --threads 1 " + options);
}

QString removedBy(const Config& point) {
    QStringList names;
    for (const auto& name : texts(point["removed"]))
        names << name.c_str();
    return names.join(',');
}

/// The fixture's test set as two files.
struct Halves {
    Halves() {
        const auto lines = QString::fromStdString(readFile(fixtureFolder() / "bert.tsv")).trimmed().split('\n');
        const auto middle = lines.size() / 2 + 1;
        first = scratch.write("first.tsv", lines.first(middle).join('\n').toStdString()).c_str();
        second = scratch.write("second.tsv", (lines.first(1) + lines.sliced(middle)).join('\n').toStdString()).c_str();
    }

    Answer prune(const QString& options) const {
        return run(QString("prune --model bert --threads 1 --data %1 --eval-data %2 %3").arg(first, second, options));
    }

    Scratch scratch;
    QString first;
    QString second;
};

} // namespace

class PruneCliTest : public QObject {
    Q_OBJECT

private slots:
    void everyPointIsWhatEvalGivesForItsHeads() {
        const Halves halves;
        const auto json = halves.prune("--method michel --remove 50% --step 25% --metrics loss --json").json();
        QVERIFY(!json["split"]["one_file"].flag());
        QCOMPARE(json["weights"].text(), "original");
        const auto curve = json["curve"].items();
        QCOMPARE(curve.size(), 3U);
        QCOMPARE(removedBy(json), removedBy(curve.back()));
        for (const int step : {1, 2}) {
            const auto& point = curve[step];
            QCOMPARE(point["heads_removed"].integer(), 3 * step);
            const auto evaluated =
                run(QString("eval --model bert --data %1 --off %2 --json").arg(halves.second, removedBy(point))).json();
            for (const char* key : {"metrics", "baseline", "delta"})
                VERIFY_CLOSE(point[key]["loss"].number(), evaluated[key]["loss"].number(), 1e-5);
        }
    }

    void aRefittedExportScoresAsReportedAndIsPrunedFurther() {
        const Halves halves;
        const QString out = halves.scratch.path("out").c_str();
        const auto json = halves.prune("--remove 25% --metrics loss --format compact --json --out " + out).json();
        QCOMPARE(json["method"].text(), "refit");
        QVERIFY(json["export"]["held_out"].flag());
        const auto reopened = run(QString("eval --model %1 --data %2 --json").arg(out, halves.second)).json();
        VERIFY_CLOSE(reopened["metrics"]["loss"].number(), json["metrics"]["loss"].number(), 1e-4);
        VERIFY_CONTAINS(cardOf({out.toStdString()}), "refitted on 24 examples");

        const auto further = run(QString("prune --model %1 --data bert.tsv --remove 100% --step 50% --json").arg(out));
        const auto all = removedBy(json).split(',') + removedBy(further.json()).split(',');
        QCOMPARE(all.size(), 12);
        QCOMPARE(QSet(all.begin(), all.end()).size(), 12);
    }

    void saysThatOneFileIsSplitAndThatRefittedWeightsNeedAnExport() {
        const auto answer = prune("--remove 0.25");
        QCOMPARE(answer.status, 0);
        VERIFY_CONTAINS(answer.output, "bert.tsv is split at random");
        VERIFY_CONTAINS(answer.output, "export --study");
        QVERIFY(prune("--eval-data ./bert.tsv --method michel --remove 10% --json").json()["split"]["one_file"].flag());
    }

    void anotherPrefixDoesNotMakeTheSameTextsHeldOut() {
        const auto answer = prune("--eval-data bert.tsv --eval-prefix the --remove 10%");
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "repeat those that are measured");
    }

    void theCardOfANamedMaskClaimsNoHeldOutData() {
        const Scratch scratch;
        const auto answer = prune(QString("--remove 0 --off enc.0.1 --json --out ") + scratch.path("out").c_str());
        QVERIFY(!answer.json()["export"]["held_out"].flag());
        VERIFY_CONTAINS(cardOf({scratch.path("out")}), "Named on the command line.");
    }

    void aLargestDropThatNoStepMeetsExportsNothing() {
        const Scratch scratch;
        const auto answer = prune(QString("--max-drop 0 --metrics kl --json --out ") + scratch.path("out").c_str());
        QCOMPARE(answer.json()["heads_removed"].integer(), 0);
        QVERIFY(answer.json()["split"]["selection"].integer() > 0);
        VERIFY_CONTAINS(answer.errors, "nothing is exported");
        QVERIFY(fs::is_empty(scratch.path()));
    }

    void theRandomControlKeepsLocksAndWritesItsSeedsAsCsv() {
        const Scratch scratch;
        const auto csv = scratch.path("curve.csv");
        const auto json = prune(QString("--method random --seeds 3 --remove 50% --step 50% --lock enc.0.*,enc.1.0 "
                                        "--metrics kl --json --csv ") +
                                csv.c_str())
                              .json();
        QVERIFY(!removedBy(json).contains("enc.0.") && !removedBy(json).contains("enc.1.0"));
        QCOMPARE(json["over_seeds"]["kl"]["seeds"].integer(), 3);
        const auto rows = QString::fromStdString(readFile(csv)).trimmed().split('\n');
        QCOMPARE(rows.size(), 3);
        const auto mean = rows.back().split(',').at(rows.front().split(',').indexOf("seeds_mean"));
        VERIFY_CLOSE(mean.toDouble(), json["over_seeds"]["kl"]["mean"].number(), 1e-6);
    }

    void badBudgetsAndOptionsAreNamed() {
        for (const auto& [options, cause] : {std::pair("", "Give a budget"),
                                             {"--remove 40", "as in 40% or 0.4"},
                                             {"--remove 120%", "as in 40% or 0.4"},
                                             {"--max-drop much", "takes a number"},
                                             {"--remove 10% --kinds self", "takes enc, dec and cross"},
                                             {"--remove 10% --kinds cross", "kind 'cross'"},
                                             {"--remove 10% --seeds 3", "Only --method random"},
                                             {"--remove 10% --format compact", "Name its folder"},
                                             {"--remove 10% --ablation mean", "zero ablation"},
                                             {"--remove 90% --lock enc.0.*", "only 8 can go"}}) {
            const auto answer = prune(options);
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, cause);
        }
    }
};

REGISTER_SUITE(PruneCliTest);

} // namespace headscope::test

#include "pruneclitest.moc"
