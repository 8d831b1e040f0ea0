#include "engine/core/strings.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

const QString bert = " --model bert --data bert.tsv ";

double lossUnder(const QString& options) {
    return run("eval --json --metrics loss" + options).json()["metrics"]["loss"].number();
}

double scoreOf(const Config& scores, int layer, int head) {
    return scores["enc"].items().at(layer).items().at(head).number();
}

} // namespace

class AblationCliTest : public QObject {
    Q_OBJECT

private slots:
    void theSweepGivesEachChosenHeadsChangeOnTopOfTheMask() {
        const Scratch scratch;
        const auto command = "heads --score ablation --metric loss,accuracy --heads enc.1.* --off enc.1.0" + bert;
        const auto answer = run(command + "--json --csv " + scratch.path("sweep.csv").c_str());
        const auto json = answer.json();
        VERIFY_CONTAINS(answer.errors, "3 masks to measure, about");
        VERIFY_CLOSE(scoreOf(json["scores"], 1, 2),
                     lossUnder(bert + "--off enc.1.0,enc.1.2") - lossUnder(bert + "--off enc.1.0"), 1e-6);
        QVERIFY(!json["scores"]["enc"].items().at(0).items().at(0) &&
                !json["scores"]["enc"].items().at(1).items().at(0));
        QVERIFY(scoreOf(json["corrected_p_values"], 1, 2) >= scoreOf(json["p_values"], 1, 2));
        QCOMPARE(json["other_metrics"].items().at(0)["metric"].text(), "accuracy");
        const auto lines = readLines(scratch.path("sweep.csv"));
        QCOMPARE(lines.size(), 4U);
        QVERIFY(lines[0].starts_with("name,kind,layer,head,delta_loss,p_loss,corrected_p_loss,delta_accuracy"));
        VERIFY_CONTAINS(run(command).output, "After Benjamini-Hochberg");
        QVERIFY(run(command + "--estimate --json").json()["estimated_seconds"].number() > 0);
    }

    void aSweepResumesFromItsFileUnlessSomethingHasChanged() {
        const Scratch scratch;
        const auto data = scratch.write("data.tsv", readFile(fixtureFolder() / "bert.tsv"));
        const auto sweep =
            QString("heads --score ablation --json --model bert --slice-by label --data %1 ").arg(data.c_str());
        const auto resumed = sweep + "--resume " + scratch.path("trials.json").c_str();
        run(resumed + " --heads enc.1.*");
        const auto answer = run(resumed + " --threads 1");
        VERIFY_CONTAINS(answer.errors, "has 4 of these 12 masks");
        VERIFY_CONTAINS(answer.errors, "8 masks to measure");
        QCOMPARE(answer.output.section("seconds", 0, 0), run(sweep).output.section("seconds", 0, 0));
        VERIFY_CONTAINS(run(resumed + " --ablation mean").errors, "has 0 of these");
        VERIFY_CONTAINS(run(resumed).errors, "has 12 of these");
        scratch.write("data.tsv", replaceAll(readFile(data), "\t0\n", "\t1\n"));
        VERIFY_CONTAINS(run(resumed).errors, "has 0 of these");
    }

    void aFileOfAnotherKindOrVersionIsLeftAlone() {
        const Scratch scratch;
        for (const std::string contents :
             {"notes", "{}", "{\"format\":\"headscope-trials\",\"version\":2,\"entries\":[]}"}) {
            const auto file = scratch.write("file", contents);
            QCOMPARE(run("heads --score ablation" + bert + "--resume " + file.c_str()).status, 2);
            QCOMPARE(readFile(file), contents);
        }
    }

    void allButOneChoosesOnOneSetAndTestsOnTheOther() {
        const auto json = run("all-but-one --json --metric loss --limit 10 --eval-data bert.tsv" + bert).json();
        const auto layer = json["layers"].items().at(1);
        QStringList others;
        for (int head = 0; head < 4; ++head) {
            QVERIFY(scoreOf(json["scores"], 1, head) >= layer["delta"]["loss"].number());
            others << QString("enc.1.%1").arg(head);
        }
        QVERIFY(others.removeOne(layer["head"].text().c_str()));
        const auto off = bert + "--off " + others.join(',');
        VERIFY_CLOSE(layer["metrics"]["loss"].number(), lossUnder(off + " --limit 10"), 1e-6);
        VERIFY_CLOSE(layer["held_out"]["metrics"]["loss"].number(), lossUnder(off), 1e-6);
    }

    void evalAddsRandomMasksAHeldOutSetAndSlices() {
        const Scratch scratch;
        const auto masked = bert + "--ablation mean --reference-data bert.tsv --reference-size 5 --off ";
        const auto command =
            "eval" + masked + "enc.0.1,enc.2.2 --limit 20 --random 3 --eval-data bert.tsv --slice-by label ";
        const auto json = run(command + "--json --csv " + scratch.path("eval.csv").c_str()).json();
        QCOMPARE(json["ablation"]["examples"].integer(), 5);
        VERIFY_CLOSE(json["held_out"]["metrics"]["loss"].number(), lossUnder(masked + "enc.0.1,enc.2.2"), 1e-6);
        const auto random = json["random"]["masks"].items().at(2);
        VERIFY_CLOSE(random["metrics"]["loss"].number(),
                     lossUnder(masked + random["off"].text().c_str() + " --limit 20"), 1e-6);
        double summed = 0;
        for (const auto& slice : json["slices"].items())
            summed += slice["examples"].number() * slice["metrics"]["loss"].number();
        VERIFY_CLOSE(summed / 20, json["metrics"]["loss"].number(), 1e-6);
        VERIFY_CONTAINS(readFile(scratch.path("eval.csv")).c_str(), "bert.tsv,label: 1,\"enc.0.1,enc.2.2\",");
        VERIFY_CONTAINS(run(command).output, "ablation: mean (5 examples of bert.tsv, seed 0)");
    }

    void compareGivesTheSameFromFilesAsFromTheModel() {
        const Scratch scratch;
        const QString x = scratch.path("x.csv").c_str(), y = scratch.path("y.csv").c_str();
        run("heads --score importance --raw --slice-by length --csv " + x + bert);
        run("heads --score ablation --metric loss,kl --limit 9 --csv " + y + bert);
        const auto saved = run("compare --json --x " + x + " --y " + y + ":delta_kl").json();
        const auto live =
            run("compare --json --x importance --y ablation:kl --eval-data bert.tsv --eval-limit 9" + bert).json();
        QCOMPARE(saved["heads"].integer(), 12);
        VERIFY_CLOSE(saved["pearson"].number(), live["pearson"].number(), 1e-6);
        VERIFY_CLOSE(saved["within_layers"]["spearman"].number(), live["within_layers"]["spearman"].number(), 1e-9);
        VERIFY_CONTAINS(run("compare --x " + x + " --y " + y + " --csv " + x).errors, "one of the inputs");
        VERIFY_CONTAINS(run("compare --x " + x + " --y " + y + ":nope").errors, "delta_kl");
    }

    void oneFileReadInTwoWaysMakesTwoSets() {
        const Scratch scratch;
        const auto table =
            scratch.write("both.tsv", "en\tde\tfr\nThe bridge is old.\tDie Brücke ist alt.\tLe pont est vieux.\n");
        const auto model = QString(" --model m2m100 --source-lang en --text-column en --data %1 ").arg(table.c_str());
        const auto both =
            model + "--target-lang de --label-column de --eval-target-lang fr --eval-label-column fr --eval-data " +
            table.c_str();
        const auto json = run("eval --json --metrics loss" + both).json();
        VERIFY_CLOSE(json["held_out"]["metrics"]["loss"].number(),
                     lossUnder(model + "--target-lang fr --label-column fr"), 1e-6);
        QVERIFY(json["held_out"]["metrics"]["loss"].number() != json["metrics"]["loss"].number());
        const auto compare = "compare --json --x ablation:loss --y ablation:loss --ablation mean" + both;
        const double pearson = run(compare).json()["pearson"].number();
        QVERIFY(pearson < 0.9999);
        VERIFY_CLOSE(run(compare + " --resume " + scratch.path("trials").c_str()).json()["pearson"].number(), pearson,
                     1e-9);
    }

    void aReferenceSetNeedsNoLabelsAndASliceNeedsNothingToPredict() {
        const Scratch scratch;
        const auto file = scratch.write("other.tsv", "text\tlabel\nThe\tspam\nThe bridge will be closed.\tham\n");
        QCOMPARE(run("eval --off enc.0.0 --ablation mean" + bert + "--reference-data " + file.c_str()).status, 0);
        const auto json =
            run(QString("heads --json --score lrp --model gpt2 --slice-by label --data ") + file.c_str()).json();
        QCOMPARE(json["slices"].items().at(1)["sample"]["used"].integer(), 0);
    }

    void mistakesAreNamed_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("remedy");
        const auto add = [](const QString& command, const char* remedy) {
            QTest::newRow(qPrintable(command)) << command << remedy;
        };
        add("eval --random 3" + bert, "(--off)");
        add("eval --eval-limit 3" + bert, "(--eval-data)");
        add("eval --slice-by genre" + bert, "length, label");
        add("eval --reference-data bert.tsv" + bert, "mean and resample");
        add("attention --model bert --text a --off enc.0.0 --ablation mean", "(--reference-data)");
        add("heads --score lrp --metric loss" + bert, "--score ablation");
        add("heads --score lrp --per-token" + bert, "--score importance");
        add("heads --score ablation --metric bleu" + bert, "has no bleu");
        add("heads --score ablation --heads enc.0.0 --off enc.0.*" + bert, "None of these heads is on");
        add("all-but-one --choose-by loss" + bert, "(--eval-data)");
        add("compare --x ablation --y ablation --eval-data gpt2.tsv" + bert, "has no accuracy");
        add("eval --off enc.0.0 --ablation patch" + bert, "no corrupted prompts");
        add("compare --x lrp --y damage" + bert, "neither a score");
        add("compare --x lrp --y confidence", "--model and --data");
        add("compare --x bert.tsv --y bert.tsv", "name");
    }
    void mistakesAreNamed() {
        QFETCH(const QString, command);
        QFETCH(const QString, remedy);
        const auto answer = run(command);
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, remedy);
    }
};

REGISTER_SUITE(AblationCliTest);

} // namespace headscope::test

#include "ablationclitest.moc"
