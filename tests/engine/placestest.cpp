#include "engine/analyses/generate/generate.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/random/random.h"
#include "engine/analyses/scores/scores.h"
#include "engine/analyses/sweep/sweep.h"
#include "engine/text/placefinder.h"
#include "tests/support/circuitbench.h"
#include "tests/support/studybench.h"
#include "tests/support/suite.h"
#include "widgets/look.h"

namespace headscope::test {

constexpr auto quotedWords = "dec.0.0@\",\",dec.0.1@\"12\"#3,dec.0.2@\"\"\"";

/// Masks that apply at some positions. circuitstest holds their figures to the patching map's.
class PlacesTest : public QObject {
    Q_OBJECT

private slots:
    void aMaskIsSpeltAsItIsRead() {
        const CircuitBench bench("gpt2");
        for (const auto* text :
             {"dec.0.1@-1", "dec.0.1@3,dec.0.1@John#2,dec.1.*", quotedWords, "dec.0.1@{right},dec.0.1@{wrong}#2",
              "dec.0.1@^-1,dec.0.2@^John#1+1", "dec.0.0,dec.0.1,dec.0.2,dec.0.3@0"})
            QCOMPARE(bench.mask(text).spelling(bench.layout()), text);
        QCOMPARE(bench.mask("dec.0.1@3, dec.0.1, dec.0.1@4").spelling(bench.layout()), "dec.0.1");
        for (const auto* text :
             {"dec.0.1@", "dec.0.1@John#0", "dec.0.1@John#x", "dec.0.1@John#", "dec.0.1@John#1+", "dec.0.1@{subject}"})
            VERIFY_CONTAINS(refusalOf([&] { bench.mask(text); }), "is not a position");
        VERIFY_CONTAINS(refusalOf([&] { HeadMask::wholeHeads("dec.0.1@3", bench.layout()); }), "name whole heads");
        VERIFY_CONTAINS(refusalOf([] { CircuitBench("t5").mask("cross.0.1@3"); }), "reads what the model writes");
    }

    void aWordIsFoundWholeAndWithAllItsTokens_data() {
        QTest::addColumn<QString>("family");
        for (const auto* family : {"gpt2", "llama", "bert", "t5"})
            QTest::newRow(family) << family;
    }
    void aWordIsFoundWholeAndWithAllItsTokens() {
        QFETCH(const QString, family);
        const auto tokenizer = Tokenizer::load(Fixture(family).request.model);
        const auto ids = tokenizer->encode("Anna saw Annabel, and Anna didn't go").ids;
        PlaceFinder finder(*tokenizer, {ids, " Annabel"});
        const auto textAt = [&](const char* place) {
            TokenIds found;
            for (const auto position : finder.positionsOf(Place::parse(place)))
                found.push_back(ids[position]);
            return asciiLower(replaceAll(tokenizer->decode(found), " ", ""));
        };
        QCOMPARE(textAt("Anna"), "annaanna");
        QCOMPARE(textAt("Anna#2"), "anna");
        QVERIFY(finder.positionsOf(Place::parse("Anna#2")).front() > finder.positionsOf(Place::parse("and")).back());
        QCOMPARE(textAt("{right}"), "annabel");
        QCOMPARE(textAt("\",\""), ",");
        QCOMPARE(textAt("Annabel#1+1"), ",");
        for (const auto* missing : {"Anna#3", "go#1+9", "Ann", "{wrong}", "99", "-99"})
            QVERIFY2(finder.positionsOf(Place::parse(missing)).empty(), missing);
    }

    void everyPositionTogetherIsTheWholeHead_data() { Fixture::addOneOfEachShape(); }
    void everyPositionTogetherIsTheWholeHead() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const auto kind = bench.layout().layers().front().kind;
        const auto heads = concat(kindName(kind), ".*.1");
        std::string everywhere;
        for (int position = 0; position < std::ranges::max(infoOf(bench.set).examples, {}, &Example::tokens).tokens;
             ++position)
            everywhere += concat(heads, '@', position, ',');
        const auto divergenceWith = [&bench](const std::string& off) {
            return bench.ask<ImpactAnalysis>({{"--metrics", "kl"}}, bench.mask(off, AblationKind::Zero))
                .evaluation->estimates.front();
        };
        const auto whole = divergenceWith(heads), first = divergenceWith(heads + "@0"),
                   second = divergenceWith(heads + "@1");
        VERIFY_CLOSE(divergenceWith(everywhere).value, whole.value, 1e-5);
        QCOMPARE(divergenceWith(concat(heads, "@^0,", heads, "@0")).value, divergenceWith(everywhere).value);
        const auto rest = everywhere.substr(everywhere.find(heads + "@2,"));
        QCOMPARE(divergenceWith(concat(heads, "@^0,", heads, "@^1")).value, divergenceWith(rest).value);
        QCOMPARE((std::set{whole.value, whole.baseline, first.value, second.value}).size(), 4U);
        for (const auto* score : {"importance", "lrp", "attnlrp"})
            QVERIFY(bench
                        .ask<ScoreAnalysis>({{"--score", score}, {"--sample", "4"}},
                                            bench.mask(heads + "@1", AblationKind::Zero))
                        .isComplete());
    }

    void theEndIsThePromptsHoweverLongTheAnswerOrTheReply() {
        CircuitBench bench("gpt2");
        bench.set = bench.engine.open(
            {Fixture("gpt2").request.model,
             {bench.scratch.write("a.tsv", "prompt\tright\twrong\nIt is in\tthe old city\ta house\n")}});
        const auto last =
            concat("dec.0.*@", Tokenizer::load(Fixture("gpt2").request.model)->encode("It is in").size() - 1);
        const auto fromTheEnd = bench.mask("dec.0.*@-1", AblationKind::Zero),
                   byIndex = bench.mask(last, AblationKind::Zero);
        QCOMPARE(bench.logitDifference(fromTheEnd), bench.logitDifference(byIndex));
        QVERIFY(bench.logitDifference(fromTheEnd) != bench.logitDifference());
        const auto replyWith = [&bench](const HeadMask& mask) {
            return bench.engine
                .collect<Reply>(createReplyJob, bench.set,
                                ReplyRequest{.text = "It is in", .mask = mask, .maxNewTokens = 12})
                .back()
                .ids;
        };
        QCOMPARE(replyWith(fromTheEnd), replyWith(byIndex));
        QVERIFY(replyWith(fromTheEnd) != replyWith({}));
        QCOMPARE(replyWith(bench.mask("dec.0.*@zebra", AblationKind::Zero)), replyWith({}));
    }

    void inQuestionsAndConversationsTheEndIsBeforeTheAnswer_data() {
        QTest::addColumn<QString>("data");
        for (const auto* data : {"messages.jsonl", "completions.jsonl", "arc.jsonl"})
            QTest::newRow(data) << data;
    }
    void inQuestionsAndConversationsTheEndIsBeforeTheAnswer() {
        QFETCH(const QString, data);
        CircuitBench bench("gpt2");
        const auto divergenceWith = [&bench](const char* off) {
            return *bench.ask<ImpactAnalysis>({{"--metrics", "kl"}}, bench.mask(off, AblationKind::Zero)).evaluation;
        };
        bench.set = bench.engine.open({fixtureFolder() / "tasks/qwen2-chat",
                                       {.path = fixtureFolder() / "tasks" / data.toStdString(), .limit = 4}});
        // The last layer's output at a position changes that position's prediction alone.
        const auto last = concat(bench.layout().layers().back().name(), ".*@");
        QVERIFY(divergenceWith((last + "-1").c_str()).estimates.front().value > 1e-5);
        QVERIFY(divergenceWith((last + "-2").c_str()).estimates.front().value < 1e-7);
        bench.set = bench.engine.open(Fixture("gpt2").request);
        VERIFY_CONTAINS(toQString(divergenceWith("dec.0.1@-1").placeWarning), "@-1 has no effect");
    }

    void aHeadThatIsOnElsewhereKeepsItsScoresAndItsTrial() {
        CircuitBench bench("gpt2");
        const HeadId head{{AttentionKind::Decoder, 0}, 1};
        // Both prompts begin alike, so this changes nothing.
        const auto mask = bench.mask("dec.0.1@0");
        const auto sweep = bench.ask<SweepAnalysis>({{"--heads", "dec.0.1"}}, mask);
        VERIFY_CLOSE(sweep.trials.at(head)->estimates.front().value, bench.logitDifference(bench.mask("dec.0.1")),
                     1e-5);
        for (const auto kind : {ScoreKind::Importance, ScoreKind::Confidence})
            VERIFY_CLOSE(bench.engine.score(bench.set, kind, "dec.0.1@zebra").raw.at(head).value(),
                         bench.engine.score(bench.set, kind, "").raw.at(head).value(), 1e-5);
        const auto reply =
            bench.ask<GenerateAnalysis>({{"--text", "It is"}}, bench.mask("dec.0.1@zebra", AblationKind::Zero));
        VERIFY_CONTAINS(toQString(reply.caveats().front().text), "lacks the position @zebra");
    }

    void aClickAtAPlaceChangesThatPlaceAlone() {
        const CircuitBench bench("gpt2");
        for (const auto& [before, after] :
             {std::pair{"", "dec.0.1@3"}, {"dec.0.1", "dec.0.1@^3"}, {"dec.0.1@2", "dec.0.1@2,dec.0.1@3"}}) {
            auto mask = bench.mask(before);
            for (const auto* expected : {after, before}) {
                mask.toggleAt({{AttentionKind::Decoder, 0}, 1}, Place::parse("3"));
                QCOMPARE(mask.spelling(bench.layout()), expected);
            }
        }
    }

    void rowsThatLackItAreCountedAndAStudyKeepsBoth() {
        CircuitBench bench("gpt2");
        const auto mask = bench.mask("dec.0.1@dog,dec.1.2");
        const auto impact = bench.ask<ImpactAnalysis>({}, mask);
        VERIFY_CONTAINS(toQString(impact.evaluation->placeWarning), "2 of 4 examples lack the position @dog");
        Study study{.sets = {bench.set}, .notes = {{mask.places().begin()->first, "<b>Only</b> at the dog"}}};
        study.goTo({"Typed", mask});
        study.put(impact.clone());
        saveStudy(bench.engine, bench.scratch.path("a.headscope"), study);
        const auto reopened = openStudy(bench.engine, {bench.scratch.path("a.headscope")}).study;
        QVERIFY(reopened.history.back().mask == mask && reopened.notes == study.notes);
        QCOMPARE(reopened.latest<ImpactAnalysis>()->evaluation->placeWarning, impact.evaluation->placeWarning);

        for (const auto random = bench.ask<RandomAnalysis>({{"--random", "3"}}, mask); const auto& other : random.masks)
            QVERIFY(other.count() == 2 && other.places().size() == 1);
    }

    void nothingCutsOutAHeadThatIsOffOnlySomewhere() {
        CircuitBench bench("gpt2");
        const auto mask = bench.mask("dec.0.1@-1", AblationKind::Zero);
        VERIFY_CONTAINS(refusalOf([&] { bench.engine.exportTo(bench.set, "dec.0.1@-1", bench.scratch.path("out")); }),
                        "only at some positions");
        QVERIFY(!fs::exists(bench.scratch.path("out")));
        VERIFY_CONTAINS(refusalOf([&] { bench.ask<PruneAnalysis>({}, mask); }), "only at some positions");
        QCOMPARE(footprintOf(bench.set, mask, 8).parameters, footprintOf(bench.set, {}, 8).parameters);
    }
};

REGISTER_SUITE(PlacesTest);

} // namespace headscope::test

#include "placestest.moc"
