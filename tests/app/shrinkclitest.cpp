#include "tests/support/cli.h"
#include "tests/support/exportbench.h"
#include "tests/support/studybench.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

namespace headscope::test {
namespace {

QString shrinking(const QString& family, const QString& options, const Scratch& scratch) {
    return QString("prune --model %1 --data %1.tsv --metrics kl --json --threads 1 ").arg(family) +
           QString(options).replace("@", scratch.path().c_str());
}

} // namespace

class ShrinkCliTest : public QObject {
    Q_OBJECT

private slots:
    void reportsThePairedTimingAndExportsInAFasterFormat() {
        const Scratch scratch;
        const auto json =
            run(shrinking("bert",
                          "--speedup 2 --speed-by operations --batch 3 --length 9 --out @/out --csv @/curve.csv",
                          scratch))
                .json();
        QVERIFY(json["speed_reached"].flag() && json["speed_up"].number() > 0 && json["units_removed"].integer() > 0);
        QCOMPARE(json["timing"]["batch"].integer(), 3);
        QCOMPARE(json["export"]["timing"]["length"].integer(), 9);
        QCOMPARE(json["export"]["format"].text(), "compact");
        QCOMPARE(json["export"]["parameters"].integer(), json["parameters"].integer());
        QVERIFY(json["headline"].text().starts_with("With 2."));
        VERIFY_CONTAINS(json["headline"].text().c_str(), "times the speed (batches of 3 at 9 tokens)");
        VERIFY_CONTAINS(readFile(scratch.path("out/README.md")).c_str(), "In Headscope this model ran at");
        VERIFY_CONTAINS(readFile(scratch.path("curve.csv")).c_str(), "weights,speed_up,units_removed,layers_removed");
        const auto bench = run(QString("bench --json --against bert --batch 1 --length 9 --runs 1 --model ") +
                               scratch.path("out").c_str())
                               .json();
        QVERIFY(bench["baseline"]["operations"].number() >= 2 * bench["operations"].number());
    }

    void aModelThatHasOneAnswerLeftSaysSo() {
        const Scratch scratch;
        const auto saysSo = [&scratch](const QString& speedUp) {
            const auto json =
                run(shrinking("distilbert", "--speed-by operations --speedup " + speedUp, scratch)).json();
            return json["headline"].text().ends_with("every example the same answer.");
        };
        QVERIFY(saysSo("100"));
        QVERIFY(!saysSo("1.1"));
    }

    void aShrunkenModelStaysSmallWhenExportedAgainAndEachCardSaysWhatItsFilesDo() {
        const Scratch scratch;
        const auto first =
            run(shrinking("bert", "--speedup 2 --speed-by operations --study @/a.headscope --out @/first", scratch))
                .json();
        const auto exported = [&scratch](const char* name, QString options) {
            const auto answer = run("export --json " + options.replace("@", scratch.path().c_str()) + " --out " +
                                    scratch.path(name).c_str());
            return std::pair(answer.json(), QString(readFile(scratch.path(name) / "README.md").c_str()));
        };
        const auto [again, card] = exported("again", "--model @/first");
        QCOMPARE(again["parameters"].integer(), first["parameters"].integer());
        VERIFY_CONTAINS(card, "changes only the format");
        VERIFY_CONTAINS(card, "Feed-forward units left");
        VERIFY_CONTAINS(exported("zeros", "--study @/a.headscope --format compatible").second, "gain no speed");
        const auto rounded = exported("int8", "--study @/a.headscope --format onnx --int8").second;
        VERIFY_CONTAINS(rounded, "Measured in Headscope's int8");
        QVERIFY(!rounded.contains("without rounding") && !rounded.contains("as reloaded"));
    }

    void aBudgetThatStopsShortOfTheSpeedSaysSo() {
        const Scratch scratch;
        const auto json =
            run(shrinking("llama", "--speedup 3 --speed-by operations --max-drop 1e-9 --out @/out", scratch)).json();
        QVERIFY(!json["speed_reached"].flag() && !fs::exists(scratch.path("out")));
        QCOMPARE(json["verdict"].text(), "unproven");
        VERIFY_CONTAINS(json["headline"].text().c_str(), "short of the speed-up of 3");
    }

    void optionsThatContradictEachOtherAreRefused() {
        const Scratch scratch;
        for (const auto& [options, cause] : std::vector<std::pair<QString, QString>>{
                 {"--speedup 2 --remove 50%", "--remove counts heads"},
                 {"--parts units", "Give a budget"},
                 {"--speedup 2 --parts neurons", "'neurons'"},
                 {"--speedup 0.5", "above 1"},
                 {"--remove 50% --batch 4", "--speedup"},
                 {"--speedup 2 --distil 0", "above zero"},
                 {"--speedup 2 --distil 1 --distil-steps 5", "either"},
                 {"--speedup 2 --repeat", "--study"},
                 {"--speedup 2 --format gguf --out @/out", "Llama"},
                 {"--speedup 2 --shapes any --format stock --out @/out", "Leave out --shapes"},
                 {"--speedup 2 --int8 --out @/out", "Only ONNX"}}) {
            const auto answer = run(shrinking("bert", options, scratch));
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, cause);
            QVERIFY(!answer.errors.contains("times as fast"));
        }
    }

    void aTimedRunIsRepeatedFromItsStudy() {
        const Scratch scratch;
        const QString options = "--parts heads,units,layers --max-drop 50 --distil 0.01 --study @/a.headscope --out @/";
        const auto first = run(shrinking("llama", options + "first", scratch)).json();
        const auto again = run(shrinking("llama", options + "again --repeat", scratch)).json();
        QVERIFY(first["distillation"]["steps"].integer() > 0);
        QCOMPARE(again["distillation"].spelling(), first["distillation"].spelling());
        QVERIFY(tensorsIn(scratch.path("first")) == tensorsIn(scratch.path("again")));
        const auto exported =
            run(QString("export --json --study %1/a.headscope --out %1/later").arg(scratch.path().c_str()));
        QCOMPARE(exported.json()["parameters"].integer(), first["parameters"].integer());
        QVERIFY(tensorsIn(scratch.path("first")) == tensorsIn(scratch.path("later")));
    }

    void aSignalledRunResumesToTheSameModel_data() {
        QTest::addColumn<QByteArray>("cue");
        QTest::addColumn<QString>("resumed");
        QTest::newRow("in the search") << QByteArray("times as fast") << "Resuming from";
        QTest::newRow("in the distillation") << QByteArray("Distilled for") << "distillation goes on from step";
    }
    void aSignalledRunResumesToTheSameModel() {
        QFETCH(const QByteArray, cue);
        QFETCH(const QString, resumed);
        const Scratch whole, broken;
        const QString options = "--speedup 2.5 --speed-by operations --distil-steps 150 --out @/out";
        const auto expected = run(shrinking("marian", options, whole)).json();
        QCOMPARE(runUntil(shrinking("marian", options, broken), cue, 2, SIGINT).status, 130);
        const auto answer = run(shrinking("marian", options, broken));
        VERIFY_CONTAINS(answer.errors, resumed);
        QCOMPARE(answer.json()["distillation"].spelling(), expected["distillation"].spelling());
        QVERIFY(tensorsIn(broken.path("out")) == tensorsIn(whole.path("out")));
        QVERIFY(QDir(qgetenv("XDG_STATE_HOME") + "/headscope").entryList({"distil-*"}).isEmpty());
    }

    void convertedExportsHoldOneModelFileAndNoCheckpoint() {
        const Scratch scratch;
        const auto exported = [&scratch](const QString& name, const QString& options) {
            const auto answer =
                run(QString("export --json --out %1 %2").arg(scratch.path(name.toStdString()).c_str(), options));
            return answer.status == 0 ? QDir(scratch.path(name.toStdString()))
                                            .entryList(QDir::AllEntries | QDir::NoDotAndDotDot)
                                            .join(' ')
                                      : answer.errors;
        };
        QCOMPARE(exported("a", "--model llama --off dec.1.* --format gguf"), "model.gguf README.md");
        QVERIFY(readFile(scratch.path("a/model.gguf")).starts_with("GGUF"));
        const QString onnx = "config.json model.onnx README.md tokenizer.json tokenizer_config.json";
        QCOMPARE(exported("b", "--model tasks/bert-embedder --format onnx"), onnx);
        QCOMPARE(exported("c", "--model tasks/bert-embedder --format onnx --int8"), onnx);
        QVERIFY(readFile(scratch.path("c/model.onnx")).find("MatMulInteger") != std::string::npos);
        QVERIFY(readFile(scratch.path("b/model.onnx")).find("MatMulInteger") == std::string::npos);
        VERIFY_CONTAINS(exported("d", "--model t5 --format onnx"), "classifiers, scorers, taggers and embedders");
        VERIFY_CONTAINS(exported("d", "--model gemma2 --format gguf"), "this is a gemma2");
        VERIFY_CONTAINS(exported("d", "--model mistral --format gguf"), "sliding window");
        QVERIFY(!fs::exists(scratch.path("d")));
    }

    void gatesStartFromARefitAndLearnFromTheControl() {
        const Scratch scratch;
        const auto gates = [&scratch](const QString& folder, const QString& options) {
            return run(QString("gates --model marian --data marian.tsv --keep 2 --steps 6 --batch-tokens 200 --metrics "
                               "kl --json --out %1 %2")
                           .arg(scratch.path(folder.toStdString()).c_str(), options));
        };
        const auto keptAtStart = [](const Config& json) {
            return json["levels"].items().back()["history"].items().front()["heads_kept"]["enc"].integer();
        };
        const auto divergence = [](const Config& json) {
            return json["levels"].items().back()["metrics"]["kl"].number();
        };
        const auto plain = gates("plain", "").json(), helped = gates("helped", "--from-refit --distil").json();
        QCOMPARE(keptAtStart(helped), 2 + (keptAtStart(plain) - 2 + 3) / 4);
        QVERIFY(divergence(helped) < divergence(plain));
        VERIFY_CONTAINS(gates("helped", "--resume --distil").errors, "--from-refit yes");
        VERIFY_CONTAINS(gates("frozen", "--from-refit --mode frozen").errors, "frozen");
    }
};

REGISTER_SUITE(ShrinkCliTest);

} // namespace headscope::test

#include "shrinkclitest.moc"
