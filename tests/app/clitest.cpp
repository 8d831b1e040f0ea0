#include "tests/support/cli.h"
#include "tests/support/mockhub.h"
#include "tests/support/suite.h"

#include <csignal>

namespace headscope::test {

class CliTest : public QObject {
    Q_OBJECT

private slots:
    void evalReportsTheMaskedModelAgainstItsBaseline() {
        const Scratch scratch;
        const auto expected = Fixture("bert").expected;
        const auto command =
            QString("eval --model bert --data bert.tsv --off enc.0.1,enc.1.* --off enc.2.3 --outputs %1")
                .arg(scratch.path("outputs").c_str());
        const auto json = run(command + " --json").json();
        const double accuracy = expected["masked"]["metrics"]["accuracy"].number();
        const double baseline = expected["dense"]["metrics"]["accuracy"].number();
        QCOMPARE(json["examples"].integer(), 48);
        VERIFY_CLOSE(json["metrics"]["accuracy"].number(), accuracy, 1e-4);
        VERIFY_CLOSE(json["baseline"]["accuracy"].number(), baseline, 1e-4);
        VERIFY_CLOSE(json["delta"]["accuracy"].number(), accuracy - baseline, 1e-4);
        QCOMPARE(json["interval"]["loss"].items().size(), 2U);
        QVERIFY(json["p_value"]["accuracy"].number() < 0.01 && json["seconds"].number() > 0);
        QCOMPARE(readLines(scratch.path("outputs")), texts(expected["masked"]["outputs"]));
        VERIFY_CONTAINS(run(command).output, QString::number(accuracy, 'f', 2));
    }

    void evalComputesOnlyTheNamedMetricsAndExplainsMissingIntervals() {
        const auto answer = run("eval --model t5 --data t5.tsv --limit 3 --off dec.0.0 --metrics chrf --json");
        QCOMPARE(answer.json()["metrics"].keys(), std::vector<std::string>{"chrf"});
        VERIFY_CONTAINS(answer.output, R"("p_value":{"chrf":null})");
        VERIFY_CONTAINS(answer.errors, "at least 30 examples");
    }

    void evalKeepsItsKeysUnderAnEmptyMask() {
        const auto json =
            run({"eval", "--model", "bert", "--data", "bert.tsv", "--off", "", "--limit", "010", "--json"}).json();
        QCOMPARE(json["delta"]["loss"].number(), 0.0);
        QCOMPARE(json["examples"].integer(), 10);
    }

    void headsPrintsNullForAHeadThatIsOff() {
        const Scratch scratch;
        const auto command =
            QString("heads --score importance --model distilbert --data distilbert.tsv --limit 6 --json "
                    "--off enc.0.1,enc.1.*,enc.2.3 --csv %1")
                .arg(scratch.path("heads.csv").c_str());
        const auto raw = run(command + " --raw").json()["scores"]["enc"].items().at(0).items();
        VERIFY_CLOSE(raw.at(0).number(), Fixture("distilbert").expected["masked"]["importance"]["enc.0.0"].number(),
                     1e-4);
        QVERIFY(!raw.at(1));
        const auto scaled = run(command).json()["scores"]["enc"].items().at(0).items();
        VERIFY_CLOSE(std::hypot(scaled[0].number(), scaled[2].number(), scaled[3].number()), 1, 1e-9);
        QCOMPARE(readLines(scratch.path("heads.csv")).at(2), "enc.0.1,enc,0,1,,layer_norm");
    }

    void tokenizeAndAttentionAgreeOnTheTokens() {
        const auto tokens = run("tokenize --model marian --text Hello --json").json();
        const auto attention = run("attention --model marian --text Hello --heads cross.1.2 --json").json();
        QCOMPARE(texts(attention["tokens"]), texts(tokens["tokens"]));
        QCOMPARE(attention["weights"].keys().size(), 1U);
        const auto rows = attention["weights"]["cross.1.2"].items();
        QCOMPARE(rows.size(), attention["target_tokens"].items().size());
        QCOMPARE(rows.at(0).items().size(), tokens["ids"].items().size());
    }

    void scoreAndExportReportTheirKeys() {
        const Scratch scratch;
        const auto scores = run(QString("score --hyp %1 --ref %2 --ref %1 --json")
                                    .arg(scratch.write("a", "We wait for the train.").c_str(),
                                         scratch.write("b", "We are waiting.").c_str()))
                                .json();
        VERIFY_CLOSE(scores["metrics"]["bleu"].number(), 100, 1e-9);
        VERIFY_CONTAINS(scores["signature"].text().c_str(), "nrefs:2");
        const auto report =
            run(QString("export --model t5 --off cross.*.* --json --out %1").arg(scratch.path("out").c_str())).json();
        QVERIFY(report["parameters"].integer() > 0 && report["max_logit_difference"].number() < 1e-4);
        QVERIFY(fs::exists(scratch.path("out/spiece.model")));
    }

    void takesANegativeLabelAsAClass() {
        const Scratch scratch;
        const QString data = scratch.write("data.tsv", "text\tlabel\na\t-1\nb\t1\n").c_str();
        QCOMPARE(run({"eval", "--model", "distilbert", "--data", data, "--labels=-1,1", "--json"})
                     .json()["examples"]
                     .integer(),
                 2);
    }

    void headsKeepsThePlaceOfAHeadThatWasCutOut() {
        const QString command = "heads --score confidence --model gpt2-pruned --data gpt2.tsv --limit 2";
        const auto layers = run(command + " --json").json()["scores"]["dec"].items();
        QCOMPARE(layers.at(1).spelling(), "[null,null,null,null]");
        QVERIFY(!layers.at(0).items().at(1) && layers.at(0).items().at(2));
        VERIFY_CONTAINS(run(command).output, "removed");
    }

    void evalTakesTheOptionsOfEachTask() {
        const auto metrics = [](const QString& options) { return run("eval --json " + options).json()["metrics"]; };
        VERIFY_CLOSE(metrics("--model bert --data bert.tsv --metrics Macro-F1,mcc")["macro_f1"].number(),
                     Fixture("bert").expected["dense"]["other_metrics"]["macro_f1"].number(), 1e-4);
        VERIFY_CLOSE(metrics("--model gpt2 --data gpt2.tsv --max-length 14")["loss"].number(),
                     Fixture("gpt2").expected["loss_at_length_14"].number(), 1e-4);
        VERIFY_CLOSE(
            metrics("--model m2m100 --data m2m100.tsv --source-lang en --target-lang de --metrics loss")["loss"]
                .number(),
            Fixture("m2m100").expected["dense"]["metrics"]["loss"].number(), 1e-4);
        const QString translation = "--model t5 --data t5.tsv --max-new-tokens 16";
        QVERIFY(metrics(translation + " --tokenize char")["bleu"].number() > metrics(translation)["bleu"].number());
        VERIFY_CONTAINS(run("eval --model bert --data bert.tsv --no-labels --off enc.0.0").output,
                        "Agreement with original");
        const auto swapped = run("eval --model bert --data bert.tsv --labels 1,2,0 --json");
        QCOMPARE(texts(swapped.json()["suggested_labels"]), (std::vector<std::string>{"0", "1", "2"}));
        VERIFY_CONTAINS(swapped.errors, "--labels 0,1,2");
    }

    void fitsItsBatchesUnderAMemoryCap() {
        // Confidence's weights take about 25 MB for each 1,000 tokens here.
        const Scratch scratch;
        const QString data =
            scratch.write("long.txt", (QString("a b ").repeated(11'000) + '\n').repeated(8).toStdString()).c_str();
        const auto command = [&](const char* length) {
            return QStringList{"heads", "--score",      "confidence", "--model",   "gemma3", "--data",
                               data,    "--max-length", length,       "--threads", "2",      "--json"};
        };
        constexpr rlim_t cap = 600'000'000;
        const auto capped = run(command("1000"), cap);
        QVERIFY2(capped.status == 0, qPrintable(capped.errors));
        const auto score = [](const Answer& answer) {
            return numbers(answer.json()["scores"]["dec"].items().at(0)).at(0);
        };
        VERIFY_CLOSE(score(capped), score(run(command("1000"))), 1e-4);
        const auto tooLong = run(command("20000"), cap);
        VERIFY_CONTAINS(tooLong.errors, "MB of memory, more than is free");
        QCOMPARE(tooLong.status, 2);
    }

    void refusesAModelTooLargeForMemoryBeforeLoadingIt() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("gpt2");
        const std::string header =
            R"({"wte.weight":{"dtype":"F16","shape":[50000000,24],"data_offsets":[0,2400000000]}})";
        const auto file =
            scratch.write("gpt2/model.safetensors", static_cast<char>(header.size()) + std::string(7, '\0') + header);
        // A sparse file, which takes no room on the disk.
        fs::resize_file(file, fs::file_size(file) + 2'400'000'000);
        const auto answer =
            run({"attention", "--model", folder.c_str(), "--text", "a", "--device", "cpu"}, 2'000'000'000);
        VERIFY_CONTAINS(answer.errors, "needs 4.8 GB of memory in fp32, and 1.");
        QCOMPARE(answer.status, 2);
    }

    void answersBadInputWithOneLineAndStatus2_data() {
        QTest::addColumn<QString>("complaint");
        QTest::newRow("eval --model ./nowhere --data bert.tsv") << "no folder ./nowhere";
        QTest::newRow("eval --model bert --data bert.tsv --off dec.0.0") << "no head dec.0.0";
        QTest::newRow("eval --model bert --data bert.tsv --metrics bleu") << "has no bleu";
        QTest::newRow("eval --model bert --data bert.tsv --device cuda:99") << "no device cuda:99";
        QTest::newRow("eval --model bert --data bert.tsv --outputs nowhere/out") << "nowhere/out";
        QTest::newRow("eval --model bert --data bert.tsv --limit 0") << "--limit";
        QTest::newRow("eval --model bert --data bert.tsv --metrics rouge") << "macro_f1";
        QTest::newRow("eval --model nllb --data nllb.tsv") << "--target-lang";
        QTest::newRow("attention --model gpt2 --text a --pair b") << "not a pair";
        QTest::newRow("eval --model bert") << "--data is required";
        QTest::newRow("score --hyp ../../resources/samples/english.txt --ref answers/t5.json") << "is JSON";
        QTest::newRow("score --hyp ../../resources/samples/english.txt --ref ../../LICENSE") << "misaligned";
        QTest::newRow("score --hyp t5.tsv --ref t5.tsv") << "is a table";
        QTest::newRow("evaluate") << "not a command";
    }
    void answersBadInputWithOneLineAndStatus2() {
        QFETCH(const QString, complaint);
        const auto answer = run(QString(QTest::currentDataTag()));
        VERIFY_CONTAINS(answer.errors, complaint);
        QCOMPARE(answer.errors.count('\n'), 1);
        QCOMPARE(answer.status, 2);
        QVERIFY(answer.output.isEmpty());
    }

    void neverWritesOverItsInput() {
        const Scratch scratch;
        const QString data = scratch.write("data.tsv", "text\tlabel\na\t0\n").c_str();
        VERIFY_CONTAINS(run({"eval", "--model", "bert", "--data", data, "--outputs", data}).errors,
                        "one of the inputs");
        const QString model = scratch.copyModel("t5").c_str();
        VERIFY_CONTAINS(
            run({"eval", "--model", model, "--data", "t5.tsv", "--outputs", model + "/model.safetensors"}).errors,
            "is not replaced");
        VERIFY_CONTAINS(run({"eval", "--model", model, "--data", "t5.tsv", "--outputs", model + "/config.json"}).errors,
                        "one of the inputs");
    }

    void showsAnExampleInEveryHelp() {
        for (const QString command : {"tokenize", "eval", "score", "heads", "attention", "export"})
            VERIFY_CONTAINS(run(command + " --help").output, "Example:\n  headscope-cli " + command);
    }

    void endsWithStatus130WhenInterrupted() {
        MockHub hub(fixtureFolder() / "t5");
        hub.stalls = true;
        QProcess process;
        process.start(program(), {"attention", "--model", MockHub::model, "--text", "a"});
        QTRY_VERIFY_WITH_TIMEOUT(!hub.weightDownloads().empty(), 30'000);
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished());
        QCOMPARE(process.exitCode(), 130);
    }
};

REGISTER_SUITE(CliTest);

} // namespace headscope::test

#include "clitest.moc"
