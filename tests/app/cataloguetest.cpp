#include "engine/analyses/catalogue.h"
#include "engine/analyses/prune/prune.h"
#include "engine/io/files.h"
#include "engine/report/report.h"
#include "engine/study/command.h"
#include "engine/study/context.h"
#include "tests/support/studybench.h"
#include "tests/support/studydriver.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <QXmlStreamReader>

namespace headscope::test {
namespace {

/// An analysis with the options that it cannot do without, on a language model's contrasts with a head off.
struct PosedAnalysis {
    explicit PosedAnalysis(const Analysis& unasked) : question(unasked.clone()) {
        GivenOptions given{
            {"--text", {"The old city"}}, {"--random", {"3"}}, {"--remove", {"50%"}}, {"--step", {"25%"}},
            {"--batch", {"2"}},           {"--length", {"8"}}, {"--runs", {"1"}}};
        OpenRequest request{Fixture("gpt2").request.model, {contrastFile(scratch)}};
        if (question->command() == "gates") {
            request = Fixture("bert").request;
            given = {{"--keep", {"8"}},
                     {"--control", {"true"}},
                     {"--steps", {"3"}},
                     {"--batch-tokens", {"200"}},
                     {"--out", {scratch.path("run")}}};
        } else if (question->command() == "dynamics") {
            engine.collect<ScratchUpdate>(&Session::trainFromScratch, toyRun(scratch, "run", 4));
            request = Fixture("t5").request;
            given.insert({"--run", {scratch.path("run")}});
        }
        study.sets = {engine.open(request)};
        const auto& needs = question->kind().needs;
        if (needs.model != Needs::Use::None)
            question->subject = {study.sets.front(), maskWithout(infoOf(study.sets.front()).layout.heads().at(1))};
        if (question->command() == "bench")
            given.erase("--remove");
        if (question->command() == "prune")
            given = {{"--remove", {"50%"}}, {"--step", {"25%"}}};
        if (question->boundFields().find("--corrupted") && question->boundFields().find("--right"))
            given = {};
        given["--head"] = {"dec.1.2"};
        question->boundFields().set(given);
        question->takeInputs({.open = request, .decoding = {.maxNewTokens = 8}});
        question->prepare();
    }

    std::vector<std::shared_ptr<Analysis>> updates() {
        return engine.collect<std::shared_ptr<Analysis>>(&Session::run, std::cref(*question), Companions());
    }

    Scratch scratch;
    BlockingSession engine;
    Study study;
    std::shared_ptr<Analysis> question;
};

} // namespace

/// What holds for every analysis, so that a new one is tested as soon as it is listed.
class CatalogueTest : public QObject {
    Q_OBJECT

private slots:
    void itsOptionsItsCommandAndItsStudyEntryAgree_data() {
        QTest::addColumn<int>("index");
        for (int index = 0; const auto& unasked : catalogue())
            QTest::newRow(std::string(unasked->kind().title).c_str()) << index++;
    }
    void itsOptionsItsCommandAndItsStudyEntryAgree() {
        QFETCH(const int, index);
        const auto& unasked = *catalogue().at(index);
        PosedAnalysis posed(unasked);
        const auto help = run(QStringList{toQString(unasked.command()), "--help"}).output;
        for (const auto fields = posed.question->boundFields(); const auto& field : fields.all())
            VERIFY_CONTAINS(help, toQString(' ' + field.name + ' '));

        const auto updates = posed.updates();
        const auto& answer = updates.back();
        QVERIFY(answer->isComplete() && answer->table().size() > 1);
        const auto command = commandOf(*answer, posed.study);
        const auto replayed = runShell(toQString(command + " --csv again.csv"), posed.scratch.path());
        QVERIFY2(replayed.status == 0, qPrintable(command.c_str() + replayed.errors));
        const auto again = split(readFile(posed.scratch.path("again.csv")), '\n');
        const auto own = split(toCsv(answer->table()), '\n');
        // No two timings are the same.
        for (const auto& line : own | std::views::take(unasked.command() == "bench" ? 1 : own.size()))
            QVERIFY2(std::ranges::count(again, line) > 0, concat(command, " lacks ", line).c_str());

        if (unasked.kind().key.empty())
            return;
        posed.study.put(answer);
        saveStudy(posed.engine, posed.scratch.path("a.headscope"), posed.study);
        const auto reopened = openStudy(posed.engine, {posed.scratch.path("a.headscope")}).study;
        QCOMPARE(reopened.results.size(), 1U);
        QCOMPARE(toQString(toCsv(reopened.results.front()->table())), toQString(toCsv(answer->table())));
        VERIFY_CONTAINS(toQString(reportOf(reopened)),
                        toQString(concat("<h2>", index == 0 ? "Settings" : unasked.kind().title, "</h2>")));

        // A repeat that is stopped early must not cost the finished result.
        if (const auto& early = updates.front(); !unasked.kind().isSingle && !as<PruneAnalysis>(*answer)) {
            posed.study.put(early->clone());
            QVERIFY(posed.study.answerTo(*answer)->isComplete());
        }
    }

    void theCommandLineReportsOnAStudyOfEveryKindOfResult() {
        const Scratch scratch;
        const QString study = (fixtureFolder().parent_path() / "studies/v1/sample.headscope").c_str();
        const auto answer = run(QStringList{"report", "--study", study, "--out", scratch.path("report.html").c_str()});
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));

        const auto page = QByteArray::fromStdString(readFile(scratch.path("report.html")));
        QStringList headings;
        for (QXmlStreamReader reader(page); reader.readNext() != QXmlStreamReader::EndDocument;) {
            QVERIFY2(!reader.hasError(), qPrintable(reader.errorString()));
            if (reader.isStartElement() && reader.name() == u"h2")
                headings << reader.readElementText();
        }
        QCOMPARE(headings.join(", "), "Pruning, The mask, Named masks, History, Random masks, Scores, Ablation, Roles, "
                                      "Sentences, Training, Dynamics, Speed, Settings");
        QVERIFY(!page.contains(fixtureFolder().parent_path().c_str()));
    }

    void aReportReplacesNeitherItsStudyNorItsData() {
        const Scratch scratch;
        fs::copy(fixtureFolder().parent_path() / "studies/v1", scratch.path(), fs::copy_options::recursive);
        for (const auto* name : {"sample.headscope", "dev.tsv"}) {
            const auto before = readFile(scratch.path(name));
            QCOMPARE(run(QStringList{"report", "--study", scratch.path("sample.headscope").c_str(), "--out",
                                     scratch.path(name).c_str()})
                         .status,
                     2);
            QCOMPARE(readFile(scratch.path(name)), before);
        }
    }
};

REGISTER_SUITE(CatalogueTest);

} // namespace headscope::test

#include "cataloguetest.moc"
