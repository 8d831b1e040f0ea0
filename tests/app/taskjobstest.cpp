#include "engine/core/strings.h"
#include "tests/support/cli.h"
#include "tests/support/studydriver.h"
#include "widgets/inputguard.h"

namespace headscope::test {
namespace {

void addTaskRows() {
    for (const char* column : {"model", "data", "metric", "head"})
        QTest::addColumn<QString>(column);
    for (const auto* row :
         {"llama arc.jsonl accuracy dec", "gpt-neox blimp.jsonl logit_difference dec",
          "gpt-neox last-words.jsonl loss dec", "tasks/qwen2-thinking messages.jsonl loss dec",
          "llama completions.jsonl loss dec", "tasks/bert-embedder similar.tsv spearman enc",
          "tasks/qwen3-embedder texts.jsonl cosine dec", "tasks/mpnet-embedder graded.jsonl ndcg_at_10 enc",
          "tasks/deberta-reranker rankings.jsonl mrr_at_10 enc", "tasks/bert-reranker similar.tsv pearson enc",
          "tasks/bert-tagger tags.conll entity_f1 enc"}) {
        const auto words = QString(row).split(' ');
        QTest::newRow(qPrintable(words[0] + ' ' + words[1]))
            << words[0] << "tasks/" + words[1] << words[2] << words[3] + ".1.2";
    }
}

std::array<QString, 2> halvesOf(const QString& data, const Scratch& scratch) {
    const auto path = fixtureFolder() / data.toStdString();
    const auto text = readFile(path);
    const auto extension = path.extension().string();
    const std::string rowEnd = extension == ".conll" ? "\n\n" : "\n";
    const auto middle = text.find(rowEnd, text.size() / 2) + rowEnd.size();
    const auto header = extension == ".tsv" ? text.substr(0, text.find('\n') + 1) : "";
    return {scratch.write("first" + extension, text.substr(0, middle)).c_str(),
            scratch.write("second" + extension, header + text.substr(middle)).c_str()};
}

/// Runs commands on the row's model and test set.
struct TaskRow {
    static QString cell(const char* column) {
        return *static_cast<const QString*>(QTest::qData(column, QMetaType::QString));
    }

    Config answerOf(const QString& command, const QString& checkpoint = {}) const {
        const auto answer = run(
            QString("%1 --model %2 --data %3 --json").arg(command, checkpoint.isEmpty() ? model : checkpoint, data));
        if (answer.status != 0)
            throw std::runtime_error((command + ": " + answer.errors).toStdString());
        return answer.json();
    }
    double figureOf(const QString& options, const QString& checkpoint = {}) const {
        return answerOf("eval --metrics " + metric + ' ' + options, checkpoint)["metrics"][metric.toStdString()]
            .number();
    }
    double ofHead(const Config& answer) const {
        return answer["scores"][head.left(3).toStdString()].items().at(1).items().at(2).number();
    }

    QString model = cell("model");
    QString data = cell("data");
    QString metric = cell("metric");
    QString head = cell("head");
};

} // namespace

/// Every job on every task that a test set's layout, or a model's one number, vector or tags make.
class TaskJobsTest : public QObject {
    Q_OBJECT

private slots:
    void scoresAndSweeps_data() { addTaskRows(); }
    void scoresAndSweeps() {
        const TaskRow row;
        for (const QString score : {"importance", "lrp", "attnlrp", "confidence"})
            QVERIFY2(row.ofHead(row.answerOf("heads --limit 4 --off " + row.head.left(4) + "0.* --score " + score)) > 0,
                     qPrintable(score));
        const auto change =
            row.answerOf("eval --metrics " + row.metric + " --off " + row.head)["delta"][row.metric.toStdString()]
                .number();
        VERIFY_CLOSE(row.ofHead(row.answerOf("heads --score ablation --metric " + row.metric)), change, 1e-3);
    }

    void listsTheMostDamagedFirst_data() { addTaskRows(); }
    void listsTheMostDamagedFirst() {
        const TaskRow row;
        std::vector<double> damages;
        for (const auto& sentence :
             row.answerOf("sentences --top 5 --off " + row.head.left(6) + '*')["sentences"].items())
            damages.push_back(sentence["damage"].number());
        QCOMPARE(damages.size(), 5U);
        QVERIFY(damages.front() > 0 && std::ranges::is_sorted(damages, std::greater()));
    }

    void anExportGivesTheMaskedFigure_data() { addTaskRows(); }
    void anExportGivesTheMaskedFigure() {
        const TaskRow row;
        const Scratch scratch;
        // A figure against the dense model would compare the export with itself.
        TaskRow measured = row;
        if (row.metric == "cosine") {
            measured.data = "tasks/similar.tsv";
            measured.metric = "pearson";
        }
        const auto off = "--off " + row.head + ',' + row.head.left(4) + "0.*";
        const double masked = measured.figureOf(off);
        QVERIFY(masked != measured.figureOf(""));
        for (const std::string format : {"compatible", "compact"}) {
            const QString folder = scratch.path(format).c_str();
            row.answerOf("export " + off + " --format " + format.c_str() + " --out " + folder);
            VERIFY_CLOSE(measured.figureOf("", folder), masked, 1e-3);
        }
    }

    void prunesByEveryMethod_data() { addTaskRows(); }
    void prunesByEveryMethod() {
        TaskRow row;
        const Scratch scratch;
        const auto [calibration, heldOut] = halvesOf(row.data, scratch);
        for (const std::string method : {"refit", "michel", "iterative"}) {
            const QString folder = scratch.path(method).c_str();
            row.data = calibration;
            const auto answer = row.answerOf(
                QString("prune --remove 25% --method %1 --metrics %2 --eval-data %3 --out %4 --study %4.headscope")
                    .arg(method.c_str(), row.metric, heldOut, folder));
            QCOMPARE(answer["heads_removed"].integer(), 3);
            QCOMPARE(run(QString("report --study %1.headscope --out %1.html").arg(folder)).status, 0);
            const double figure = answer["metrics"][row.metric.toStdString()].number();
            row.data = heldOut;
            if (method != "refit")
                VERIFY_CLOSE(row.figureOf("--off " + toQString(join(texts(answer["removed"]), ","))), figure, 1e-3);
            else if (row.metric != "cosine")
                VERIFY_CLOSE(row.figureOf("", folder), figure, 1e-3);
        }
    }

    void everyPassageCalibratesAndStandsIn() {
        const Scratch scratch;
        const auto figureWith = [&scratch](const std::string& negative, const QString& command) {
            std::string rows = "query\tpositive\tnegative\n";
            for (int query = 0; query < 8; ++query)
                rows += concat("why ", query, "\tit rains\t", negative, '\n');
            const QString other = scratch.write("other.tsv", rows).c_str();
            return run(command.arg(other) + " --model tasks/bert-embedder --metrics cosine --json")
                .json()["metrics"]["cosine"]
                .number();
        };
        for (const auto* command : {"prune --remove 25% --data %1 --eval-data tasks/texts.jsonl",
                                    "eval --off enc.0.* --ablation mean --reference-data %1 --data tasks/texts.jsonl"})
            QVERIFY2(figureWith("the old bridge", command) != figureWith("a new school opens", command), command);
    }

    void aSecondSetTakesTheTaskAndShotsThatSuitIt() {
        const QString options = "eval --model llama --task letters --shots 2 --metrics loss --json --data ";
        const auto alone = run(options + "tasks/astronomy_test.csv").json();
        const auto second = run(options + "tasks/mmlu.jsonl --eval-data tasks/astronomy_test.csv");
        VERIFY_CONTAINS(second.output, alone["metrics"]["loss"].spelling().substr(0, 6).c_str());
        QCOMPARE(
            run(options + "tasks/mmlu.jsonl --off dec.0.0 --ablation mean --reference-data tasks/texts.jsonl").status,
            0);
        VERIFY_CONTAINS(
            run("prune --model llama --data tasks/texts.jsonl --eval-data tasks/arc.jsonl --max-drop 5").errors,
            "of one task");
    }

    void savedWorkKnowsItsChatOptionsAndShots() {
        const Scratch scratch;
        const auto saving = QString("eval --model tasks/qwen2-chat --data tasks/messages.jsonl --limit 2 --study ") +
                            scratch.path("a.headscope").c_str();
        QCOMPARE(run(saving).status, 0);
        VERIFY_CONTAINS(run(saving + " --system Hello").errors, "another --chat or --system");
        const auto sweepAfter = [&scratch](const std::string& question) {
            const auto shots = scratch.write("shots.csv", question + "?,x,y,z,A\n");
            return run(QString("heads --json --score ablation --metric loss --heads dec.0.0 --model llama --data "
                               "tasks/arc.jsonl --limit 2 --shots 1 --shots-from %1 --resume %2")
                           .arg(shots.c_str(), scratch.path("trials.json").c_str()));
        };
        const auto scoresAfter = [&](const std::string& question) {
            return sweepAfter(question).json()["scores"].spelling();
        };
        const auto first = scoresAfter("Why");
        QVERIFY(scoresAfter("Which one") != first);
    }

    void noOutputReplacesAShardOrTheSolvedQuestions() {
        const Scratch scratch;
        const auto questions = readFile(fixtureFolder() / "tasks/arc.jsonl");
        const auto shard = scratch.write("test.jsonl", questions);
        const auto shots = scratch.write("shots.csv", "Why?,x,y,z,A\n");
        const auto split = scratch.path().string() + ":test";
        const QString study = scratch.path("a.headscope").c_str();
        const auto eval = QString("eval --model llama --limit 2 --shots 1 --shots-from %1 --data %2 ")
                              .arg(shots.c_str(), split.c_str());
        VERIFY_CONTAINS(run(eval + "--outputs " + shard.c_str()).errors, "one of the inputs");
        QCOMPARE(run(eval + "--study " + study).status, 0);
        Driver user;
        openStudy(user, study.toStdString());
        for (const auto& file : {shard, shots}) {
            VERIFY_CONTAINS(run("report --study " + study + " --out " + file.c_str()).errors, "one of the inputs");
            VERIFY_CONTAINS(refusalOf([&] { requireNoInput(user.currentPage(), file.c_str()); }), "one of the inputs");
        }
        QCOMPARE(readFile(shard), questions);
    }

    void examplesThatShareOnlyTheirLastTextAreNoRepeats() {
        const Scratch scratch;
        std::string chats = "history\tinstruction\toutput\n";
        std::string questions = "question\tchoices\tanswer\n";
        for (int row = 0; row < 8; ++row) {
            chats += concat("[['Tell ", row, "', 'Yes']]\tGo on\tNo\n");
            questions += concat("Which?\t['a', 'b ", row, "']\tA\n");
        }
        for (const auto& rows : {chats, questions})
            QCOMPARE(
                run(QString("prune --model llama --remove 25% --json --data ") + scratch.write("a.tsv", rows).c_str())
                    .json()["split"]["calibration"]
                    .integer(),
                4);
    }

    void aLongPromptLeavesRoomForItsAnswer() {
        const Scratch scratch;
        const auto answerWithin = [&scratch](int tokens) {
            std::string prompt;
            while (prompt.size() < 5000)
                prompt += "The old bridge will be closed. ";
            const auto data = scratch.write("a.csv", "prompt,completion\n" + prompt + ",\"one\ntwo\"\n");
            run(QString("eval --model gpt2 --metrics chrf --max-new-tokens %1 --data %2 --outputs %3")
                    .arg(tokens)
                    .arg(data.c_str(), scratch.path("out.txt").c_str()));
            return readFile(scratch.path("out.txt"));
        };
        QVERIFY(answerWithin(20).size() > answerWithin(1).size() + 10);
    }

    void aClickInTheWindowGivesTheCommandsFigures_data() { addTaskRows(); }
    void aClickInTheWindowGivesTheCommandsFigures() {
        const TaskRow row;
        const Scratch scratch;
        Driver user;
        user.launch({.model = fixtureFolder() / row.model.toStdString(),
                     .data = {.path = fixtureFolder() / row.data.toStdString()}});
        user.click({{user.info().layout.heads().front().layer.kind, 1}, 2});
        user.settle();
        const auto metrics = user.info().availableMetrics();
        const auto metric = *std::ranges::find(metrics, row.metric.toStdString(), metricName);
        user.choose("metric", toQString(metricTitle(metric)));
        user.settle();
        const auto figure = formatMetric(row.figureOf("--off " + row.head), metric);
        QCOMPARE(user.text("value"), figure);
        const auto notes = user.message();
        for (auto* page : user.pages()) {
            user.showPage(page);
            user.settle();
            QCOMPARE(user.message(), notes);
        }
        saveStudyAs(user, scratch.path("a.headscope"));
        Driver later;
        openStudy(later, scratch.path("a.headscope"));
        QCOMPARE(later.info().task, user.info().task);
        QCOMPARE(later.text("value"), figure);
    }
};

REGISTER_SUITE(TaskJobsTest);

} // namespace headscope::test

#include "taskjobstest.moc"
