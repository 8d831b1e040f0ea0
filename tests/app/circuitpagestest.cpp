#include "engine/analyses/attribution/attribution.h"
#include "engine/analyses/circuit/circuit.h"
#include "engine/analyses/generate/generate.h"
#include "engine/analyses/headpage/headpage.h"
#include "engine/io/files.h"
#include "engine/report/report.h"
#include "engine/study/command.h"
#include "tests/support/circuitbench.h"
#include "tests/support/studydriver.h"
#include "tests/support/suite.h"
#include "tests/support/trialdriver.h"
#include "widgets/plots/circuitview.h"
#include "widgets/plots/excerptview.h"
#include "widgets/plots/gridview.h"

#include <QTabBar>
#include <QTableView>
#include <QXmlStreamReader>

namespace headscope::test {
namespace {

/// Every view of the page, saved as a figure where it is one.
void saveEveryView(TrialDriver& user) {
    auto* tabs = user.onPage<QTabBar>("viewTabs");
    for (int tab = 0; tab < tabs->count(); ++tab) {
        tabs->setCurrentIndex(tab);
        forEachFigureOf(*user.onPage<FigureSaver>(), [&user](const Figure& figure) {
            const auto path = user.scratch.path(figure.hasDrawing() ? "figure.svg" : "figure.csv");
            saveFigure(figure, toQString(path.string()));
            QVERIFY(fs::file_size(path) > 200 && figure.command.contains("headscope-cli"));
        });
    }
    tabs->setCurrentIndex(0);
}

bool isWellFormed(const std::string& page) {
    QXmlStreamReader reader(QByteArray::fromStdString(page));
    while (!reader.atEnd())
        reader.readNext();
    return !reader.hasError();
}

} // namespace

class CircuitPagesTest : public QObject {
    Q_OBJECT

private slots:
    void theGraphIsHoveredClickedAndAppliedAsAMask() {
        const Scratch scratch;
        TrialDriver user({Fixture("llama").request.model, {swappedContrasts(scratch)}}, "circuits");
        user.onPage<QSpinBox>("--size")->setValue(3);
        user.runToTheEnd();
        VERIFY_CONTAINS(user.summary(), "Ablation: patch");
        saveEveryView(user);
        QVERIFY(isWellFormed(reportOf(user.desk().document.study())));

        auto* graph = user.onPage<CircuitView>();
        const auto circuit = graph->circuit();
        const CircuitNode node{CircuitNode::Kind::Head, circuit.heads().front()};
        const auto centre = graph->nodeRect(node).center().toPoint();
        QMouseEvent hover(QEvent::MouseMove, centre, centre, Qt::NoButton, {}, {});
        QCoreApplication::sendEvent(graph, &hover);
        QVERIFY(graph->highlighted() == node && user.desk().focus.inspectedHead() == node.head);
        VERIFY_CONTAINS(graph->toolTipAt(centre), "estimated");
        QTest::mouseClick(graph, Qt::LeftButton, {}, centre);
        QCOMPARE(user.mask(), node.name());
        QTest::keyClick(graph, Qt::Key_Space);
        QCOMPARE(user.mask(), "");

        user.press("applyCircuit");
        user.settle();
        QVERIFY(user.desk().document.mask() == *circuit.mask);
        QCOMPARE(circuit.mask->ablation().kind, AblationKind::Patch);
        VERIFY_CONTAINS(user.caveat(), "Of an earlier mask");
    }

    void aHeadIsSwitchedOffAtAPositionByClickOrByTyping() {
        const Scratch scratch;
        TrialDriver user({Fixture("gpt2").request.model, {swappedContrasts(scratch)}}, "patch_maps");
        user.enter("--at", "dog,-1");
        user.runToTheEnd();
        VERIFY_CONTAINS(user.caveat(), "2 lack dog");
        saveEveryView(user);
        auto* map = user.onPage<GridView>();
        for (const auto& [column, mask] :
             {std::pair{1, "dec.0.1@-1"}, {0, "dec.0.1@-1,dec.0.1@dog"}, {1, "dec.0.1@dog"}}) {
            QTest::mouseClick(map, Qt::LeftButton, {}, map->cellRect(1, column).center());
            QCOMPARE(user.mask(), mask);
        }
        user.settle();
        VERIFY_CONTAINS(user.text("stripCaveat"), "lack the position");
        QCOMPARE(user.find<QLineEdit>("maskText")->text(), "dec.0.1@dog");
        user.enter("maskText", "dec.1.*@{wrong}");
        QTest::keyClick(user.find<QLineEdit>("maskText"), Qt::Key_Return);
        QCOMPARE(user.desk().document.mask().places().size(),
                 user.info().layout.heads({AttentionKind::Decoder, 1}).size());
    }

    void aTypedPromptIsScoredWithoutATestSet() {
        TrialDriver user({Fixture("gpt2").request.model}, "lenses");
        VERIFY_CONTAINS(user.caveat(), "needs a typed prompt");
        user.enter("--text", "We saw <b>the</b> man in");
        user.enter("--right", "the old city");
        VERIFY_CONTAINS(user.caveat(), "has no one logit");
        QVERIFY(!user.runButton()->isEnabled());
        user.enter("--right", "the");
        user.runToTheEnd();
        saveEveryView(user);
        QCOMPARE(user.onPage<GridView>()->cells().rows.size(), user.info().layout.layers().size() + 1);
        const auto report = reportOf(user.desk().document.study());
        QVERIFY(isWellFormed(report) && report.find("<b>the") == std::string::npos);
    }

    void aClickOnAGeneratedTokenScoresTheHeadsForIt() {
        Driver user;
        const Scratch scratch;
        fs::copy(fixtureFolder() / "tasks/qwen2-chat", scratch.path("chat"));
        Scratch::patchJson(scratch.path("chat/generation_config.json"), R"({"repetition_penalty": 1})");
        user.launch({scratch.path("chat")}, "dec.0.*");
        user.goTo("Try it");
        user.typeSentence("What is the capital of Italy?");
        const auto reply = user.desk().document.study().latest<GenerateAnalysis>()->before;
        auto* pane = user.find<QPlainTextEdit>("originalReply");
        auto cursor = pane->textCursor();
        cursor.setPosition(static_cast<int>(toQString(reply.text.substr(0, reply.ends.at(1))).size()));
        QTest::mouseClick(pane->viewport(), Qt::LeftButton, {}, pane->cursorRect(cursor).center() - QPoint(2, 0));
        user.settle();
        QCOMPARE(user.currentPage()->objectName(), "attributions");
        const auto& study = user.desk().document.study();
        const auto* found = study.latest<AttributionAnalysis>();
        QCOMPARE(found->prompts.reply, std::vector(reply.ids.begin(), reply.ids.begin() + 2));
        QVERIFY(found->isComplete() && found->subject.mask.isEmpty() && user.sees("--reply"));
        VERIFY_CONTAINS(user.text("caveat"), "Of the original model");
        // The lens of the same options shows that this is the very step at which the token was chosen.
        auto command = toQString(commandOf(*found, study)).replace(" heads ", " lens ").remove("--score dla");
        const auto rows = runShell(command + " --json", fixtureFolder()).json()["rows"].items();
        QCOMPARE(rows.back()["rank"].integer(), 1);
        QCOMPARE(rows.back()["position"].integer(), reply.promptTokens);
        VERIFY_CLOSE(rows.back()["logit_difference"].number(), found->parts.rest.at("logit_difference"), 1e-4);
    }

    void theInspectorOpensAHeadsPageWhoseNoteIsKept() {
        const Scratch scratch;
        TrialDriver user({Fixture("gpt2").request.model, {swappedContrasts(scratch)}}, "head_pages");
        const HeadId head{{AttentionKind::Decoder, 1}, 2};
        user.goTo("Heads");
        user.desk().focus.setCurrentHead(head);
        user.press("openHeadPage");
        user.settle();
        QCOMPARE(user.currentPage()->objectName(), "head_pages");
        const auto page = *user.desk().document.study().latest<HeadPageAnalysis>();
        QVERIFY(page.isComplete() && page.head() == head && !page.edges.empty());
        const auto direct = std::ranges::find(page.findings, "direct logit", &HeadFact::name);
        VERIFY_CLOSE(direct->value.value(),
                     user.command("heads", {"--score", "dla"})["scores"]["dec"].items()[1].items()[2].number(), 1e-5);
        VERIFY_CLOSE(page.findings.front().value.value(),
                     user.command("eval", {"--off", "dec.1.2"})["delta"]["logit_difference"].number(), 1e-5);
        saveEveryView(user);

        auto* texts = user.onPage<ExcerptView>();
        const int other = texts->shownQuery(0) == 2 ? 3 : 2;
        const auto place = texts->tokens().at(other).rect.center();
        QMouseEvent hover(QEvent::MouseMove, place, place, Qt::NoButton, {}, {});
        QCoreApplication::sendEvent(texts, &hover);
        QCOMPARE(texts->shownQuery(0), other);

        user.enter("headNote", "Moves <names> & more");
        user.enter("--head", "dec.0.0");
        QCOMPARE(user.text("headNote"), "");
        saveStudyAs(user, scratch.path("a.headscope"));
        TrialDriver later({Fixture("bert").request}, "head_pages");
        openStudy(later, scratch.path("a.headscope"));
        later.raise("head_pages");
        QCOMPARE(later.text("headNote"), "Moves <names> & more");
        const auto report = reportOf(later.desk().document.study());
        QVERIFY(isWellFormed(report));
        VERIFY_CONTAINS(toQString(report), "Moves &lt;names&gt; &amp; more");
    }

    void theListRanksByABehaviour() {
        const Scratch scratch;
        TrialDriver user({Fixture("gpt2").request.model, {swappedContrasts(scratch)}}, "behaviours");
        user.goTo("Heads");
        user.choose("headFilter", "Top 10 by sink");
        user.settle();
        user.command("behaviours", {});
        const auto scores = user.commandNumbers();
        const auto best =
            std::ranges::max_element(scores, {}, [](const auto& row) { return row.second.at("sink").toDouble(); });
        auto* list = user.find<QTableView>("headTable")->model();
        QTRY_COMPARE(list->index(0, 0).data().toString(), best->first);
        saveEveryView(user);
    }
};

REGISTER_SUITE(CircuitPagesTest);

} // namespace headscope::test

#include "circuitpagestest.moc"
