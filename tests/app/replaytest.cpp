#include "app/gui/state/desk.h"
#include "engine/analyses/random/random.h"
#include "tests/support/studydriver.h"

#include <QClipboard>
#include <QXmlStreamReader>

namespace headscope::test {
namespace {

constexpr auto nastyText = "<script>alert('x')</script> & \"$(touch run)\"";

/// The last line's JSON, once all lines have run.
Config replay(const QString& command, const Scratch& scratch) {
    const auto answer = runShell(command + " --json", scratch.path());
    if (answer.status != 0)
        throw std::runtime_error((command + '\n' + answer.errors).toStdString());
    return Config::parse(answer.output.trimmed().section('\n', -1).toStdString(), command.toStdString());
}

/// By each row's first cell and by heading.
NamedCells cellsOf(const CsvTable& table) {
    NamedCells cells;
    for (const auto& row : table)
        for (std::size_t column = 0; column < row.size(); ++column)
            cells[toQString(row[0].text())][toQString(table[0][column].text())] = toQString(row[column].text());
    return cells;
}

std::map<QString, Figure> figuresOf(Driver& user, std::map<QString, NamedCells>& numbers) {
    std::map<QString, Figure> figures;
    forEachFigure(user, [&](const Figure& figure) {
        figures[figure.name] = figure;
        if (figure.numbers)
            numbers[figure.name] = cellsOf(figure.numbers());
    });
    return figures;
}

} // namespace

/// "Copy as command", and the report.
class ReplayTest : public QObject {
    Q_OBJECT

private slots:
    void everyFiguresCommandRunsAndGivesItsNumbers() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.desk().scores.setSample(20);
        analyseEverything(user);
        user.desk().document.applyNamedMask("<b>one & only</b>");
        user.desk().scores.rescore();
        user.raise("sweep");
        user.choose("trialMetric", "Loss");
        user.choose("trialSample", "Sample of 32");
        user.runToTheEnd();
        std::map<QString, NamedCells> numbers;
        const auto figures = figuresOf(user, numbers);
        QVERIFY(figures.size() > 18);
        std::map<QString, Config> answers;
        for (const auto& [name, figure] : figures) {
            // The list, and a guess from the gradient, only gather what other figures have.
            if (name == "heads" || (name == "effect" && figure.title.startsWith("Guessed")))
                continue;
            QVERIFY2(!figure.command.isEmpty(), qPrintable(name));
            fs::remove_all(user.scratch.path("gates-run"));
            if (!answers.contains(figure.command))
                answers[figure.command] = replay(figure.command, user.scratch);
        }
        const auto answerFor = [&](const QString& name) { return answers.at(figures.at(name).command); };
        const auto cellOf = [](const Config& answer) { return answer["scores"]["enc"].items()[1].items()[2].number(); };
        VERIFY_CLOSE(answerFor("history")["metrics"]["loss"].number(), user.shownQuality(), 1e-5);
        for (const auto& [name, kind] : {std::pair{"importance", ScoreKind::Importance}, {"lrp", ScoreKind::Relevance}})
            VERIFY_CLOSE(cellOf(answerFor(name)), *user.desk().scores.map(kind)->raw.at(encoderHead(1, 2)), 1e-4);
        VERIFY_CLOSE(cellOf(answerFor("ablation-loss")), numbers["ablation-loss"]["enc.1.2"]["delta_loss"].toDouble(),
                     1e-5);
        const auto& trials = user.desk().document.study().latest<RandomAnalysis>()->trials;
        VERIFY_CLOSE(answerFor("random-masks")["random"]["own"]["metrics"]["loss"].number(),
                     trials.front().estimates.front().value, 1e-5);
        const auto curves = user.desk().curves.shown();
        VERIFY_CLOSE(answerFor("pruning")["metrics"]["loss"].number(),
                     curves.back()->points.back().estimate(Metric::Loss)->value, 1e-4);
        VERIFY_CLOSE(answerFor("training-loss")["levels"].items().back()["metrics"]["loss"].number(),
                     curves.front()->points.back().estimate(Metric::Loss)->value, 1e-3);
    }

    void aCommandQuotesTheUsersTextAndSaysWhatItCannotRepeat() {
        const Scratch scratch;
        auto request = Fixture("t5").request;
        request.data.path = scratch.write("it's a $(touch run) set.tsv", readFile(request.data.path));
        request.prefix = std::string("-") + nastyText;
        PruningDriver user(request);
        user.click(encoderHead(0, 1));
        user.settle();
        pick(user, {"Edit", "Copy the impact as command"});
        VERIFY_CLOSE(replay(QApplication::clipboard()->text(), scratch)["metrics"]["loss"].number(),
                     user.shownQuality(), 1e-5);
        QVERIFY(!fs::exists(scratch.path("run")));

        user.desk().refitter.refit();
        user.settle();
        user.press("saveHistory");
        user.press("copyCommand");
        QVERIFY(QApplication::clipboard()->text().startsWith("# The window's weights are refitted on"));
    }

    void theReportStandsAloneAndKeepsTextAsText() {
        const PruningSets sets("t5");
        auto table = toQString(readFile(sets.reported.data.path)).replace("The ", QString("=") + nastyText);
        sets.scratch.write("dev.tsv", table.remove('"').toStdString());
        PruningDriver user(sets);
        analyseEverything(user);
        user.desk().focus.setCurrentHead(encoderHead(1, 0));
        user.goTo("Roles");
        pick(user, {"File", "Save a report"});
        user.enter("reportFolder", sets.scratch.path());
        user.enter("reportName", "report");
        user.accept();
        QTRY_VERIFY(user.message().startsWith("The report is in"));
        QVERIFY(user.sees("rolesPage"));

        QXmlStreamReader page(QByteArray::fromStdString(readFile(sets.scratch.path("report.html"))));
        QString text;
        QStringList images;
        while (page.readNext() != QXmlStreamReader::EndDocument) {
            QVERIFY2(!page.hasError(), qPrintable(page.errorString()));
            text += page.isCharacters() ? page.text().toString() + '|' : QString();
            if (!page.isStartElement())
                continue;
            QVERIFY(!QStringList({"script", "b", "link", "a", "iframe", "img"}).contains(page.name()));
            if (page.name() == QString("svg"))
                images << page.attributes().value("aria-label").toString();
        }
        for (const auto* part :
             {"|=<script>alert('x')</script>", "|<b>one & only</b>|", "nrefs:1|case:mixed|eff:no|tok:13a",
              "|refitted on", "headscope-cli prune", "headscope-cli roles"})
            VERIFY_CONTAINS(text, part);
        for (const auto* title : {"Importance", "Each head off alone", "All but one", "Loss by length",
                                  "Quality against heads removed", "Training loss", "The mask among random"})
            QVERIFY2(!images.filter(QRegularExpression(QString('^') + title)).isEmpty(), title);
    }
};

REGISTER_SUITE(ReplayTest);

} // namespace headscope::test

#include "replaytest.moc"
