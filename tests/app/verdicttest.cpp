#include "tests/support/exportbench.h"
#include "tests/support/manyrows.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

Answer onRows(const QString& command, const QString& data, const QString& options = {}) {
    return run(QString("%1 --model distilbert --data %2 %3").arg(command, data, options));
}

std::string otherLabel(int, const std::string& answer) {
    return answer == "0" ? "1" : "0";
}

} // namespace

/// A bad model is never handed over as a good one.
class VerdictTest : public QObject {
    Q_OBJECT

private slots:
    void aBudgetThatTheDataCanShowEndsInOneVerdictEverywhere() {
        const Scratch scratch;
        const auto data = manyRows(scratch, "rows.tsv", 900);
        const QString out = scratch.path("out").c_str(), study = scratch.path("a.headscope").c_str();
        const auto answer = onRows("prune", data, QString("--max-drop 25 --json --out %1 --study %2").arg(out, study));
        QVERIFY2(answer.output.startsWith(R"({"verdict":"met")"), qPrintable(answer.output.left(400) + answer.errors));
        const auto json = answer.json();
        const auto headline = json["headline"].text();
        QVERIFY(json["heads_removed"].integer() > 0 && json["heads_removed"].integer() < json["heads"].integer());
        QVERIFY(json["interval"]["accuracy"].items().front().number() >= -25);
        VERIFY_CONTAINS(headline.c_str(), "on 450 held-out examples");
        QVERIFY(answer.errors.indexOf("needs a file of at least") < answer.errors.indexOf("Heads removed"));
        QVERIFY(onRows("prune", data, "--max-drop 25").output.startsWith(headline.c_str()));
        const auto card = cardOf({out.toStdString()}).remove('\\');
        VERIFY_CONTAINS(card.section("pruned\n\n", 1).section('\n', 0, 0), headline.c_str());

        const auto again = run(QString("export --study %1 --json --out %2-again").arg(study, out)).json();
        QCOMPARE(again["headline"].text(), headline);
        QVERIFY(again["held_out"].flag());
        QCOMPARE(again["examples"].integer(), 450);
        VERIFY_CLOSE(again["metrics"]["accuracy"].number(), json["metrics"]["accuracy"].number(), 1e-9);
    }

    void tooFewRowsRemoveNothingAndSayHowManyAreNeeded() {
        const Scratch scratch;
        const auto answer =
            onRows("prune", "distilbert.tsv", QString("--max-drop 1 --json --out ") + scratch.path("out").c_str());
        QCOMPARE(answer.json()["verdict"].text(), "unproven");
        QCOMPARE(answer.json()["heads_removed"].integer(), 0);
        VERIFY_CONTAINS(answer.errors, "needs a file of at least 900 examples");
        QVERIFY(!fs::exists(scratch.path("out")));
    }

    void noBudgetIsLargeEnoughForAModelWithOneAnswer() {
        const Scratch scratch;
        const auto data = manyRows(scratch, "rows.tsv", 400, [](int row, const std::string& answer) {
            return answer == "0" || row < 20 ? answer : "";
        });
        const auto json = onRows("prune", data, "--max-drop 100 --json").json();
        QVERIFY(json["heads_removed"].integer() > 0 && json["heads_removed"].integer() < json["heads"].integer());
        VERIFY_CONTAINS(json["forecast"].text().c_str(), "rare classes (1)");
        QCOMPARE(onRows("prune", data, "--max-drop 10 --json").json()["heads_removed"].integer(), 0);
    }

    void swappedLabelsStopWhatChangesWeightsUntilTheyAreListed() {
        const Scratch scratch;
        const auto data = casePath("swapped-tiny.tsv");
        const QString out = scratch.path("out").c_str();
        for (const auto& answer :
             {onRows("prune", data, "--max-drop 1"), onRows("prune", data, "--remove 25% --method michel"),
              onRows("prune", manyRows(scratch, "rows.tsv", 60), "--remove 25% --eval-data " + data),
              onRows("gates", data, "--keep 4 --steps 2 --out " + out)}) {
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, "--labels 1,0 fits best");
        }
        QVERIFY(!fs::exists(scratch.path("out")));
        const auto settled = onRows("prune", data, "--remove 25% --labels 1,0 --json");
        QCOMPARE(settled.status, 0);
        QVERIFY(!settled.json()["warnings"]);
    }

    void labelsListedInTheWrongOrderCannotPassDamageAsAGain() {
        const Scratch scratch;
        const auto json =
            onRows("prune", manyRows(scratch, "rows.tsv", 600, otherLabel), "--max-drop 5 --labels 0,1 --json").json();
        QVERIFY(json["delta"]["accuracy"].number() < 8);
        VERIFY_CONTAINS(json["warnings"].items().at(0).text().c_str(), "--labels 1,0");
    }

    void otherResultsCarryTheWarning() {
        const Scratch scratch;
        const auto data = casePath("swapped-tiny.tsv");
        const auto exporting = QString("export --off enc.0.1 --out ") + scratch.path("out").c_str();
        for (const QString& command : QStringList{"eval", "heads --score importance", "heads --score ablation",
                                                  "all-but-one", "sentences", exporting})
            VERIFY_CONTAINS(onRows(command, data, "--json").json()["warnings"].items().at(0).text().c_str(),
                            "--labels 1,0");
        VERIFY_CONTAINS(cardOf({scratch.path("out")}), "**Warning: The original model is right on");
    }

    void oneClassIsRefusedAndALimitSaysWhatItDrops() {
        const Scratch scratch;
        auto lines = readLines(fixtureFolder() / "bert.tsv");
        std::stable_sort(lines.begin() + 1, lines.end(),
                         [](const auto& one, const auto& other) { return one.back() < other.back(); });
        const auto options =
            QString(" --model bert --data %1 --limit ").arg(scratch.write("sorted.tsv", join(lines, "\n")).c_str());
        for (const auto& command :
             {QString("prune --max-drop 1"), QString("gates --keep 4 --out ") + scratch.path("run").c_str()}) {
            const auto answer = run(command + options + "12");
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors.section("error:", 1), "Every example has the label '0'");
            VERIFY_CONTAINS(answer.errors.section("error:", 1), "(--limit) leaves out every example of: 1, 2");
        }
        VERIFY_CONTAINS(run("eval" + options + "30").errors, "leaves out every example of: 2.");
        run(QString("export --off enc.0.1 --held-out --out ") + scratch.path("out").c_str() + options + "12");
        VERIFY_CONTAINS(cardOf({scratch.path("out")}), "**Warning: Every example has the label");
    }

    void aClassWithoutExamplesLeavesTheBudgetUnproven() {
        const Scratch scratch;
        auto lines = readLines(fixtureFolder() / "bert.tsv");
        std::erase_if(lines, [](const std::string& line) { return line.ends_with("\t2"); });
        const auto data = scratch.write("two.tsv", join(lines, "\n"));
        const auto answer = run(QString("prune --model bert --max-drop 100 --json --data ") + data.c_str());
        QCOMPARE(answer.json()["verdict"].text(), "unproven");
        VERIFY_CONTAINS(answer.errors, "classes that no example has: 2.");
    }

    void aSetTooSmallToConfirmIsNamedBeforeTheRun() {
        const Scratch scratch;
        const auto answer =
            onRows("prune", manyRows(scratch, "rows.tsv", 600), "--max-drop 4 --eval-data distilbert.tsv");
        VERIFY_CONTAINS(answer.errors, "too small to confirm the budget");
        QVERIFY(!answer.output.startsWith("Met"));
    }

    void theSameHeadsUnderAnotherBudgetGetTheirOwnVerdict() {
        const Scratch scratch;
        const auto data = manyRows(scratch, "rows.tsv", 600);
        const QString study = scratch.path("a.headscope").c_str();
        const auto headlineAt = [&](int drop) {
            return onRows("prune", data,
                          QString("--method michel --remove 10% --max-drop %1 --json --study %2").arg(drop).arg(study))
                .json()["headline"]
                .text();
        };
        const auto first = headlineAt(50), second = headlineAt(40);
        QVERIFY(first != second);
        QCOMPARE(run(QString("export --json --study %1 --out %1.out").arg(study)).json()["headline"].text(), second);
    }

    void gatesLeadWithTheChangeAgainstAControlThatRunsUnasked() {
        const Scratch scratch;
        const auto command =
            QString("gates --model gpt2 --data gpt2.tsv --keep 4 --steps 8 --batch-tokens 200 --out %1")
                .arg(scratch.path().c_str());
        const auto json = run(command + "a --json").json();
        QCOMPARE(json["levels"].items().size(), 1U);
        const auto level = json["levels"].items().front();
        const double control = json["control"]["metrics"]["perplexity"].number();
        VERIFY_CLOSE(level["against_control"]["baseline"]["perplexity"].number(), control, 1e-6 * control);
        const QString headline = json["headline"].text().c_str();
        QVERIFY(headline.startsWith("Against the control"));
        VERIFY_CONTAINS(headline, "from " + QString::number(control, 'f', 2));
        VERIFY_CONTAINS(cardOf({scratch.path("a/keep-4")}).remove('\\'), headline);
        const auto text = run(command + 'b').output;
        QVERIFY(text.startsWith(headline) && text.indexOf("against the control") > 0 &&
                text.indexOf("against the control") < text.indexOf("against the original"));
        QVERIFY(!run(command + "c --no-control --json").json()["control"]);
    }

    void theSameTextsAreNotHeldOutUnderAnotherName() {
        const Scratch scratch;
        const auto copy = QString::fromStdString(readFile(fixtureFolder() / "distilbert.tsv")).replace("\t", " \t");
        for (const auto* command : {"eval", "all-but-one"}) {
            const auto with = [command](const QString& second) {
                return onRows(command, "distilbert.tsv", "--json --eval-data " + second);
            };
            const auto same = with(scratch.write("copy.tsv", copy.toStdString()).c_str());
            QVERIFY(!same.json()["is_held_out"].flag());
            VERIFY_CONTAINS(same.errors, "copy.tsv is not held out: 48 of its 48 texts");
            QVERIFY(with(manyRows(scratch, "other.tsv", 40)).json()["is_held_out"].flag());
        }
    }

    void aSavedScoreCorrelatesFullyWithItselfOnEitherScale() {
        const Scratch scratch;
        const QString scaled = scratch.path("scaled.csv").c_str(), raw = scratch.path("raw.csv").c_str();
        for (const QString score : {"importance", "lrp"}) {
            onRows("heads --score " + score, "distilbert.tsv", "--csv " + scaled);
            onRows("heads --raw --score " + score, "distilbert.tsv", "--csv " + raw);
            QVERIFY(readLines(raw.toStdString()).back().ends_with(",raw"));
            const auto unmarked = QString::fromStdString(readFile(scaled.toStdString()))
                                      .replace(QRegularExpression(",(scale|layer_\\w+)"), "");
            const QString old = scratch.write("old.csv", unmarked.toStdString()).c_str();
            for (const auto& file : {scaled, raw, old})
                VERIFY_CLOSE(
                    onRows("compare --json --y " + score, "distilbert.tsv", "--x " + file).json()["pearson"].number(),
                    1, 1e-6);
            VERIFY_CLOSE(run(QString("compare --json --x %1 --y %2").arg(raw, scaled)).json()["pearson"].number(), 1,
                         1e-6);
        }
    }
};

REGISTER_SUITE(VerdictTest);

} // namespace headscope::test

#include "verdicttest.moc"
