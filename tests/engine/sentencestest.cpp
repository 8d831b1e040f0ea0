#include "engine/analyses/sentences/classfigures.h"
#include "engine/analyses/sentences/sentencejob.h"
#include "engine/analyses/sentences/sentencequery.h"
#include "engine/analyses/sentences/worddiff.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/cli.h"
#include "tests/support/sentencerows.h"
#include "tests/support/suite.h"

#include <numeric>

namespace headscope::test {
namespace {

using Order = std::vector<int>;

QString bracketed(const std::vector<DiffPart>& parts) {
    std::string text;
    for (const auto& part : parts)
        text += part.isChanged ? '[' + part.text + ']' : part.text;
    return QString::fromStdString(text);
}

SentenceTable tableOf(BlockingSession& session, const WorkspaceHandle& workspace, const SentenceRequest& request) {
    SentenceTable table({workspace, &infoOf(workspace)}, !request.mask.isEmpty());
    for (auto& report : session.collect<SentenceReport>(createSentenceJob, workspace, request))
        table.add(std::move(report));
    return table;
}

SentenceTable maskedTableOf(const Fixture& fixture, Pace pace = Pace::Throughput) {
    BlockingSession session(pace);
    const auto workspace = session.open(fixture.request);
    return tableOf(session, workspace, {maskOf(workspace, fixture.expected["masked"]["off"].text()), fixture.decoding});
}

std::vector<std::string> textsOf(const SentenceTable& table, SentenceField field) {
    std::vector<std::string> column(table.size());
    for (int example = 0; example < table.size(); ++example)
        column[example] = table.text(example, field);
    return column;
}

template <typename Value>
double meanOf(const SentenceTable& table, Value value) {
    double sum = 0;
    for (int example = 0; example < table.size(); ++example)
        sum += value(*table.row(example));
    return sum / table.size();
}

std::vector<double> classFigure(const SentenceTable& table, const std::string& name) {
    for (const auto& column : classFiguresOf(table))
        if (column.name == name)
            return column.values;
    return {};
}

} // namespace

class SentencesTest : public QObject {
    Q_OBJECT

private slots:
    void theDiffMarksWhatTheOtherTextLacks_data() {
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        const auto add = [](const char* name, const QString& before, const QString& after) {
            QTest::newRow(name) << before << after;
        };
        add("same", "Das ist gut.", "Das ist gut.");
        add("whole words", "Die [Brücke] ist [alt].", "Die [Brücken] ist [sehr neu].");
        add("punctuation", "Ja[,] gut[.]", "Ja gut[!]");
        add("a moved word", "[a] b c d", "b c d [a]");
        add("repetition", "nicht gut", "nicht [nicht nicht] gut");
        add("empty", "[alles weg]", "");
        add("only spacing", "[ ]the", "the");
        add("Chinese", "我[喜欢]猫和Python。", "我[爱]猫和Python。");
        add("Korean has spaces", "나는 [학생]", "나는 [학생이다]");
        add("Thai keeps marks on their letter", "[กิ]น", "[กั]น");
        add("Hindi words hold vowel signs", "यह [किताब] है", "यह [किताबें] है");
        add("Arabic", "هذا [كتاب] جديد", "هذا [قلم] جديد");
        add("joined emoji", "ok [👩‍🔬]", "ok [👩‍🚀]");
    }

    void theDiffMarksWhatTheOtherTextLacks() {
        QFETCH(QString, before);
        QFETCH(QString, after);
        const auto plain = [](QString text) { return text.remove('[').remove(']').toStdString(); };
        const auto diff = diffWords(plain(before), plain(after));
        QCOMPARE(bracketed(diff.before), before);
        QCOMPARE(bracketed(diff.after), after);
    }

    void theDiffSurvivesHugeAndMalformedTexts() {
        std::string first, second;
        for (int word = 0; word < 50'000; ++word) {
            first += concat(" a", word);
            second += concat(" b", word);
        }
        const auto huge = diffWords("start" + first + " end", "start" + second + " end");
        QVERIFY(huge.after == (std::vector<DiffPart>{{"start "}, {second.substr(1), true}, {" end"}}));
        QVERIFY(diffWords("a \xE2\x82", "a \xFF").before == (std::vector<DiffPart>{{"a "}, {"\xE2\x82", true}}));
    }

    void searchIgnoresCaseInAnyScriptButNotAccents() {
        SentenceTable table(translationsOf({"Die Straße", "ΟΔΟΣ", "Привет", "cafe\u0301", "cafeteria", "ＡＢＣ 猫"}),
                            true);
        table.add({{translatedRow(1, 0, "only Before", "only After")}});
        const auto find = [&table](const char* text) { return arrange(table, {text}); };
        QCOMPARE(find("STRASSE"), Order{0});
        QCOMPARE(find("οδος"), Order{1});
        QCOMPARE(find("пРИВ"), Order{2});
        QCOMPARE(find("CAFÉ"), Order{3});
        QCOMPARE(find("cafe"), Order{4});
        QCOMPARE(find("abc 猫"), Order{5});
        QCOMPARE(find("y after"), Order{1});
        QCOMPARE(find(".*"), Order{});
        QCOMPARE(find("REFERENCE").size(), 6U);
    }

    void pendingRowsComeLastAndTiesKeepTheFilesOrder() {
        SentenceTable table(translationsOf({"b", "C", "a", "d", "e"}), true);
        table.add({{translatedRow(4, 1, "x", "y"), translatedRow(3, -2, "x", "z")}});
        table.add({{translatedRow(1, 1, "x", "x")}});
        QCOMPARE(arrange(table, {}), (Order{1, 4, 3, 0, 2}));
        QCOMPARE(arrange(table, {.isDescending = false}), (Order{3, 1, 4, 0, 2}));
        QCOMPARE(arrange(table, {.sortField = SentenceField::Text, .isDescending = false}), (Order{2, 0, 1, 3, 4}));
        QCOMPARE(arrange(table, {.sortField = SentenceField::After}), (Order{3, 4, 1, 0, 2}));
        QCOMPARE(arrange(table, {.filter = SentenceFilter::Changed}), (Order{4, 3}));
    }

    void csvDisarmsFormulasAndMarksPendingRows() {
        SentenceTable table(translationsOf({"=1+1", "plain"}), true);
        table.add({{translatedRow(0, -2.5, "@SUM(A1)", "say \"hi\"")}});
        QCOMPARE(toCsv(table.csvOf({1, 0})).c_str(),
                 "example,damage,text,before,after,reference,chrf_before,chrf_after,line,status\n"
                 "2,,plain,,,reference,,,3,pending\n"
                 "1,-2.5,'=1+1,'@SUM(A1),\"say \"\"hi\"\"\",reference,50,52.5,2,done\n");
    }

    void classFiguresCountOnlyRowsThatAreDone() {
        const auto info = translationsOf({"", "", "", "", "pending"});
        info->task = classification();
        info->labels = {"a", "b", "unused"};
        const auto row = [](int index, int gold, int before, int after) {
            return SentenceRow{.index = index, .before = {.label = before}, .after = {.label = after}, .gold = gold};
        };
        SentenceTable table(info, true);
        table.add({{row(0, 0, 0, 1), row(1, 0, 1, 1), row(2, 0, 1, 1), row(3, 1, 1, 1)}});
        QCOMPARE(toCsv(classCsvOf(table)).c_str(),
                 "class,support,precision_before,precision_after,recall_before,recall_after,f1_before,f1_after,"
                 "predicted_before,predicted_after,examples_done,examples\n"
                 "a,3,100,0,33.333333333333336,0,50,0,1,0,4,5\n"
                 "b,1,33.333333333333336,25,100,100,50,40,3,4,4,5\n"
                 "unused,0,0,0,0,0,0,0,0,0,4,5\n");
    }

    void rowsHoldTransformersOutputsInTheFilesOrder_data() { Fixture::addOneOfEachShape(); }

    void rowsHoldTransformersOutputsInTheFilesOrder() {
        QFETCH(QString, family);
        const Fixture fixture(family);
        const auto table = maskedTableOf(fixture, Pace::Interactive);
        QCOMPARE(table.done(), table.size());
        QCOMPARE(textsOf(table, SentenceField::Before), texts(fixture.expected["dense"]["outputs"]));
        QCOMPARE(textsOf(table, SentenceField::After), texts(fixture.expected["masked"]["outputs"]));
    }

    void aClassifiersRowsAddUpToItsMetrics() {
        const Fixture fixture("bert");
        const auto table = maskedTableOf(fixture);
        const auto dense = fixture.expected["dense"], masked = fixture.expected["masked"];
        VERIFY_CLOSE(meanOf(table, [](const auto& row) { return -std::log(*row.after.score); }),
                     masked["metrics"]["loss"].number(), 1e-4);
        const auto count = [&table](SentenceFilter filter) {
            return 100.0 * static_cast<double>(arrange(table, {.filter = filter}).size()) / table.size();
        };
        VERIFY_CLOSE(count(SentenceFilter::WrongToRight) - count(SentenceFilter::RightToWrong),
                     masked["metrics"]["accuracy"].number() - dense["metrics"]["accuracy"].number(), 1e-4);
        VERIFY_CLOSE(100 - count(SentenceFilter::Wrong), masked["metrics"]["accuracy"].number(), 1e-4);
        VERIFY_CLOSE(100 - count(SentenceFilter::Changed), masked["other_metrics"]["agreement"].number(), 1e-4);
        for (const auto& [name, expected] : {std::pair{"f1_before", dense}, {"f1_after", masked}}) {
            const auto scores = classFigure(table, name);
            VERIFY_CLOSE(std::reduce(scores.begin(), scores.end()) / 3, expected["other_metrics"]["macro_f1"].number(),
                         1e-4);
        }
    }

    void withoutLabelsTheDamageIsKl() {
        Fixture fixture("bert");
        fixture.request.data.ignoresAnswers = true;
        const auto table = maskedTableOf(fixture);
        VERIFY_CLOSE(meanOf(table, [](const auto& row) { return *row.damage; }),
                     fixture.expected["masked"]["other_metrics"]["kl"].number(), 1e-4);
        QCOMPARE(classFiguresOf(table).size(), 2U);
    }

    void contrastsShowTheirTokensAndLogitDifferences() {
        const Scratch scratch;
        const auto expected = Config::read(fixtureFolder() / "contrasts.json")["gpt2"];
        std::string lines;
        for (const auto& row : expected["rows"].items())
            lines += row.spelling() + '\n';
        Fixture fixture("gpt2");
        fixture.request.data.path = scratch.write("contrasts.jsonl", lines);
        const auto table = maskedTableOf(fixture);
        const double before = expected["metrics"]["dense"]["logit_difference"].number();
        const double after = expected["metrics"]["zero"]["logit_difference"].number();
        VERIFY_CLOSE(meanOf(table, [](const auto& row) { return *row.before.score; }), before, 1e-4);
        VERIFY_CLOSE(meanOf(table, [](const auto& row) { return *row.damage; }), before - after, 1e-4);
        VERIFY_CLOSE(meanOf(table, [](const auto& row) { return *row.after.isRight ? 100 : 0; }),
                     expected["metrics"]["zero"]["accuracy"].number(), 1e-4);
        QCOMPARE(table.text(0, SentenceField::Wrong), "a");
        VERIFY_CONTAINS(table.text(0, SentenceField::Tokens).c_str(), "the] against [");
    }

    void aTextTooShortToPredictHasNoDamage() {
        const Scratch scratch;
        Fixture fixture("gpt2");
        fixture.request.data.path = scratch.write("short.txt", "a\nThe old bridge will be closed.\n");
        const auto table = maskedTableOf(fixture);
        QVERIFY(!table.row(0)->damage && !table.row(0)->before.score);
        QCOMPARE(*table.row(1)->damage, *table.row(1)->after.score - *table.row(1)->before.score);
        QCOMPARE(arrange(table, {.isDescending = false}), (Order{1, 0}));
    }

    void anEvaluationsPassServesTheTable() {
        BlockingSession session(Pace::Interactive);
        Fixture fixture("t5");
        fixture.request.data.limit = 12;
        for (const auto metric : {Metric::Bleu, Metric::Loss, Metric::Kl}) {
            const auto workspace = session.open(fixture.request);
            const auto stepsFor = [&](const char* off) {
                tableOf(session, workspace, {maskOf(workspace, off), fixture.decoding, metric});
                return session.progress.size();
            };
            const EvaluationRequest request{maskOf(workspace, "enc.0.1"), {metric, Metric::Chrf}, fixture.decoding};
            session.collect<Evaluation>(createEvaluationJob, workspace, request);
            QCOMPARE(stepsFor("enc.0.1"), 1U);
            QVERIFY(stepsFor("enc.0.2") > 1);
            session.collect<Evaluation>(
                createEvaluationJob, workspace,
                EvaluationRequest{maskOf(workspace, "enc.0.2"), request.metrics, request.decoding});
            QCOMPARE(session.progress.size(), 1U);
        }
    }

    void eachRowIsPublishedOnceAsItIsDone() {
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(Fixture("bert").request);
        const auto reports = session.collect<SentenceReport>(createSentenceJob, workspace, SentenceRequest{});
        QVERIFY(reports.size() > 2);
        std::vector<int> times(infoOf(workspace).examples.size());
        for (const auto& report : reports)
            for (const auto& row : report.rows)
                times.at(row.index) += row.damage ? 100 : 1;
        QCOMPARE(times, std::vector<int>(times.size(), 1));
    }

    void theCommandListsTheWorstFirstAndSavesWhatItLists() {
        const Scratch scratch;
        const auto command = QString("sentences --model bert --data bert.tsv --off enc.1.* --search WITH --top 2 "
                                     "--threads 1 --json --csv %1 --classes-csv %2")
                                 .arg(scratch.path("rows").c_str(), scratch.path("classes").c_str());
        const auto json = run(command).json();
        const auto rows = json["sentences"].items();
        QCOMPARE(json["damage"].text(), "label_probability_drop");
        QCOMPARE(rows.size(), 2U);
        QVERIFY(rows[0]["damage"].number() > rows[1]["damage"].number());
        for (const auto& row : rows)
            VERIFY_CONTAINS((row["text"].text() + row["pair"].text()).c_str(), "with");
        const auto saved = readLines(scratch.path("rows"));
        QCOMPARE(saved.size(), 3U);
        QVERIFY(saved[1].starts_with(concat(rows[0]["example"].integer(), ',')));
        QCOMPARE(readLines(scratch.path("classes")).size(), json["classes"].items().size() + 1);
    }

    void theCommandMarksChangesAndRefusesWhatTheTaskLacks() {
        const QString command = "sentences --model t5 --data t5.tsv --limit 4 --max-new-tokens 8 --threads 1 ";
        const auto output = run(command + "--off cross.*.* --only changed").output;
        VERIFY_CONTAINS(output, "[-");
        VERIFY_CONTAINS(output, "Damage: drop in sentence chrF");
        for (const auto& [options, complaint] : {std::pair{"--sort damage", "with no head off (--off), --sort takes"},
                                                 {"--off enc.0.0 --only wrong", "one of: all, changed."},
                                                 {"--classes-csv unwritten.csv", "has no classes"}}) {
            const auto answer = run(command + options);
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, complaint);
        }
    }
};

REGISTER_SUITE(SentencesTest);

} // namespace headscope::test

#include "sentencestest.moc"
