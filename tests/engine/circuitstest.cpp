#include "engine/analyses/attribution/attribution.h"
#include "engine/analyses/behaviours/behaviours.h"
#include "engine/analyses/circuit/circuit.h"
#include "engine/analyses/headpage/headpage.h"
#include "engine/analyses/lens/lens.h"
#include "engine/analyses/patchmap/patchmap.h"
#include "engine/analyses/paths/paths.h"
#include "engine/text/tokenizer.h"
#include "tests/support/circuitbench.h"
#include "tests/support/plantedmodel.h"
#include "tests/support/suite.h"
#include "widgets/look.h"

namespace headscope::test {
namespace {

using TypedOptions = std::map<std::string, std::string>;

void addLanguageModels() {
    Fixture::addCausalModels();
    for (const auto* family : {"gpt2-pruned", "bert-mlm", "modernbert-mlm"})
        QTest::newRow(family) << family;
}

double sumOfParts(const LogitParts& parts) {
    double sum = -parts.rest.at("logit_difference");
    for (const auto& [name, part] : parts.rest)
        sum += part;
    for (const auto& [head, part] : parts.heads.values())
        sum += part;
    return sum;
}

/// For a classifier or a translator.
TypedOptions typedFor(const CircuitBench& bench) {
    const auto& info = infoOf(bench.set);
    auto answers = info.labels;
    TypedOptions options{{"--text", "We saw the man and a dog in"}, {"--corrupted", "We saw the dog and a man in"}};
    if (info.task->decodes) {
        const auto tokenizer = Tokenizer::load(info.folder);
        answers = {"the", "a", "in", "to", "of", "and", "die", "der", "und", "is"};
        std::erase_if(answers, [&](const std::string& word) {
            return std::ranges::count(tokenizer->encode("in " + word, {.side = Side::Target}).isContent, true) !=
                   std::ranges::count(tokenizer->encode("in", {.side = Side::Target}).isContent, true) + 1;
        });
        options["--written"] = "in";
    }
    options.insert({{"--right", answers.at(1)}, {"--wrong", answers.at(0)}});
    return options;
}

TypedOptions operator+(TypedOptions options, TypedOptions more) {
    more.merge(options);
    return more;
}

} // namespace

/// Holds each method to the others and to ordinary evaluation. tests/reference/test_circuits.py holds them to
/// Transformers.
class CircuitsTest : public QObject {
    Q_OBJECT

private slots:
    void theMapAgreesWithMasksByPosition_data() { addLanguageModels(); }
    void theMapAgreesWithMasksByPosition() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const auto heads = bench.layout().heads();
        const auto some = concat(heads.front().name(), ',', heads.back().name());
        double largest = 0;
        // With a head off it runs whole sentences, and otherwise only their ends.
        for (const auto& base : {std::string(), heads[1].name() + "@-2,"}) {
            const auto map = bench.ask<PatchMapAnalysis>({{"--heads", some}, {"--at", "0,-3,-1,to"}}, bench.mask(base));
            QCOMPARE(map.lacking, (std::vector{0, 0, 0, 3}));
            const double before = bench.logitDifference(bench.mask(base));
            for (const auto& [head, cells] : map.cells) {
                for (std::size_t place = 0; place < cells.size(); ++place) {
                    const auto mask = bench.mask(concat(base, head.name(), '@', map.places[place].spelling()));
                    VERIFY_CLOSE(cells[place].sum / 4, bench.logitDifference(mask) - before, 1e-4);
                    largest = std::max(largest, std::abs(cells[place].sum));
                }
            }
        }
        QVERIFY(largest > 0.005);
    }

    void patchingEverythingGivesTheCorruptedRun_data() { addLanguageModels(); }
    void patchingEverythingGivesTheCorruptedRun() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const double clean = bench.logitDifference(), patched = bench.logitDifference(bench.mask("*"));
        const auto paths = bench.ask<PathAnalysis>();
        auto request = infoOf(bench.set).request;
        request.data.path = swappedContrasts(bench.scratch, bench.gap, true);
        bench.set = bench.engine.open(request);
        const double corrupted = bench.logitDifference();
        QVERIFY(std::abs(clean - corrupted) > 0.003);
        VERIFY_CLOSE(patched, corrupted, 1e-4);
        VERIFY_CLOSE(paths.clean.mean(), clean, 1e-4);
        VERIFY_CLOSE(paths.together.mean(), corrupted - clean, 1e-4);
    }

    void edgesAddUpAndAllOfThemAreTheModel_data() {
        Fixture::addCausalModels();
        for (const auto* family : {"gpt2-pruned", "modernbert-mlm"})
            QTest::newRow(family) << family;
    }
    void edgesAddUpAndAllOfThemAreTheModel() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        for (const auto& off : {std::string(), bench.layout().heads()[1].name()}) {
            const auto found = bench.ask<CircuitAnalysis>({{"--steps", "64"}, {"--size", "3"}, {"--verify", "200"}},
                                                          bench.mask(off, AblationKind::Zero));
            VERIFY_CLOSE(found.embeddingEstimate, found.wholeChange, 0.002 + 0.02 * std::abs(found.wholeChange));
            const auto& curve = *found.faithfulness;
            QVERIFY(curve.prompts == 2 && found.rankingPrompts == 2 && curve.sizes.back().edges == found.allEdges);
            VERIFY_CLOSE(curve.sizes.back().best, curve.clean, 1e-4);
            VERIFY_CLOSE(curve.noHeads, curve.corrupted, 1e-4);
            QVERIFY(std::abs(curve.clean - curve.corrupted) > 0.001 && found.circuit().heads().size() <= 3);
        }
    }

    void anEdgeBetweenHeadsIsAPathWithAllElseHeld_data() {
        QTest::addColumn<QString>("family");
        for (const auto* family : {"gpt2", "gpt-neox", "qwen3"})
            QTest::newRow(family) << family;
    }
    void anEdgeBetweenHeadsIsAPathWithAllElseHeld() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const TypedOptions typed{{"--text", "We saw the man and a dog in"},
                                 {"--corrupted", "We saw the dog and a man in"},
                                 {"--right", "the"},
                                 {"--wrong", "a"}};
        std::set<Inlet> compared;
        for (const auto found = bench.ask<CircuitAnalysis>(typed + TypedOptions{{"--verify", "200"}});
             const auto& edge : *found.edges) {
            if (!edge.sender.isHead() || edge.receiver.node.kind == CircuitNode::Kind::FeedForward ||
                !compared.insert(edge.receiver.inlet).second)
                continue;
            const TypedOptions path{
                {"--from", edge.sender.name()}, {"--to", edge.receiver.name()}, {"--hold-mlps", "true"}};
            VERIFY_CLOSE(bench.ask<PathAnalysis>(typed + path).together.mean(), edge.measured.value(), 1e-4);
        }
        QCOMPARE(compared.size(), 4U);
    }

    void theCircuitsMaskGivesItsFigureAndRepeatedPromptsAreNotHeldOut() {
        CircuitBench bench("llama");
        const auto found = bench.ask<CircuitAnalysis>({{"--size", "3"}});
        const auto ranked = bench.ask<CircuitAnalysis>({{"--size", "3"}, {"--sample", "2"}, {"--rank-only", "true"}});
        QVERIFY(found.circuit().heads() == ranked.circuit().heads() && !ranked.faithfulness);
        const auto mask = *found.circuit().mask;
        QCOMPARE(mask.count() + found.circuit().heads().size(), bench.layout().heads().size());
        QVERIFY(!bench.ask<CircuitAnalysis>({}, bench.mask("dec.0.1", AblationKind::Zero)).circuit().mask);
        // All four prompts less the two that ranked.
        const auto onRanking =
            bench.ask<AttributionAnalysis>({{"--sample", "2"}}, mask).parts.rest.at("logit_difference");
        VERIFY_CLOSE(2 * bench.logitDifference(mask) - onRanking, found.faithfulness->circuitHeads, 1e-4);

        const std::string row = "We saw the man and a dog in\tWe saw the dog and a man in\tthe\ta\n";
        bench.set =
            bench.engine.open({Fixture("llama").request.model,
                               {bench.scratch.write("twice.tsv", "prompt\tcorrupted\tright\twrong\n" + row + row)}});
        const auto repeated = bench.ask<CircuitAnalysis>();
        QVERIFY(!repeated.faithfulness);
        VERIFY_CONTAINS(toQString(repeated.caveats().at(1).text), "the circuit is untested");
    }

    void partsAndTheLastLensGiveTheModelsLogits_data() { addLanguageModels(); }
    void partsAndTheLastLensGiveTheModelsLogits() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const auto parts = bench.ask<AttributionAnalysis>().parts;
        VERIFY_CLOSE(sumOfParts(parts), parts.rest.at("logit_difference"), 1e-4);
        double mean = 0;
        for (const auto* example : {"1", "2", "3", "4"}) {
            const auto lens = bench.ask<LensAnalysis>({{"--example", example}});
            QCOMPARE(lens.readings.size(), bench.layout().layers().size() + 1);
            mean += lens.readings.back().at(lens.answerColumn).difference / 4;
        }
        VERIFY_CLOSE(mean, bench.logitDifference(), 1e-4);
        // These cap their logits, and attribution comes before that.
        if (family.startsWith("gemma"))
            return;
        VERIFY_CLOSE(sumOfParts(parts), mean, 1e-4);
        const TypedOptions unanswered{{"--text", "We saw the man in" + bench.gap}};
        const auto own = bench.ask<LensAnalysis>(unanswered);
        QCOMPARE(own.readings.back().at(own.answerColumn).rank, 1);
        VERIFY_CLOSE(sumOfParts(bench.ask<AttributionAnalysis>(unanswered).parts),
                     own.readings.back().at(own.answerColumn).difference, 1e-4);
    }

    void classifiersAndTranslatorsTakeTypedPrompts_data() {
        QTest::addColumn<QString>("family");
        for (const auto* family :
             {"bert", "distilbert", "deberta", "llama-classifier", "bart-classifier", "t5", "bart", "nllb"})
            QTest::newRow(family) << family;
    }
    void classifiersAndTranslatorsTakeTypedPrompts() {
        QFETCH(const QString, family);
        CircuitBench bench(family);
        const auto typed = typedFor(bench);
        const auto lens = bench.ask<LensAnalysis>(typed);
        const double clean = lens.readings.back().at(lens.answerColumn).difference;
        VERIFY_CLOSE(sumOfParts(bench.ask<AttributionAnalysis>(typed).parts), clean, 1e-4);

        const auto lastOf = [&bench](const TypedOptions& options, const HeadMask& mask) {
            const auto read = bench.ask<LensAnalysis>(options, mask);
            return read.readings.back().at(read.answerColumn).difference;
        };
        const double corrupted = lastOf(typed + TypedOptions{{"--text", typed.at("--corrupted")}}, {});
        QVERIFY(std::abs(clean - corrupted) > 1e-3);
        VERIFY_CLOSE(bench.ask<PathAnalysis>(typed).together.mean(), corrupted - clean, 1e-4);

        // An encoder's last layer reaches a decoder only through cross-attention, and otherwise the logits.
        const auto layers = bench.layout().layers();
        const HeadId head{{layers.front().kind, bench.layout().layerCount(layers.front().kind) - 1}, 1};
        const bool hasTwoStacks = bench.layout().layerCount(AttentionKind::Cross) > 0;
        const std::string place = hasTwoStacks || family == "llama-classifier" ? "-1" : "0";
        const auto map = bench.ask<PatchMapAnalysis>(typed + TypedOptions{{"--at", place}});
        const auto path =
            bench.ask<PathAnalysis>(typed + TypedOptions{{"--from", head.name() + '@' + place},
                                                         {"--to", hasTwoStacks ? "cross.*:kv" : "logits"}});
        QVERIFY(path.together.mean() != 0);
        VERIFY_CONTAINS(toQString(path.summary()), toQString(head.name() + '@' + place));
        VERIFY_CLOSE(map.cells.at(head).front().sum, path.together.mean(), 1e-5);
        if (const HeadId last{layers.back(), 2}; infoOf(bench.set).task->decodes)
            VERIFY_CLOSE(map.cells.at(last).front().sum,
                         bench.ask<PathAnalysis>(typed + TypedOptions{{"--from", last.name()}}).together.mean(), 1e-5);
    }

    void whatIsUndefinedGetsAMessage() {
        CircuitBench gpt2("gpt2"), bert("bert-mlm"), t5("t5"), classifier("bert");
        const TypedOptions typed{{"--text", "We saw the man and a dog in"},
                                 {"--corrupted", "We saw the dog and a man in"},
                                 {"--right", "the"},
                                 {"--wrong", "a"}};
        const auto pathsWith = [&](const TypedOptions& more) {
            return refusalOf([&] { gpt2.ask<PathAnalysis>(typed + more); });
        };
        VERIFY_CONTAINS(pathsWith({{"--corrupted", "We saw the man in"}}), "another number of tokens");
        VERIFY_CONTAINS(pathsWith({{"--right", "the old city"}}), "has no one logit");
        VERIFY_CONTAINS(pathsWith({{"--wrong", "the"}}), "both answers give the same tokens");
        VERIFY_CONTAINS(pathsWith({{"--corrupted", typed.at("--text")}}), "would change nothing");
        VERIFY_CONTAINS(refusalOf([&] {
                            t5.ask<PatchMapAnalysis>(typedFor(t5) + TypedOptions{{"--at", "zebra"}});
                        }),
                        "No prompt has");
        VERIFY_CONTAINS(pathsWith({{"--corrupted", ""}}), "give its corrupted twin");
        VERIFY_CONTAINS(pathsWith({{"--text", ""}}), "belong to a typed prompt");
        VERIFY_CONTAINS(pathsWith({{"--from", "dec.1.0"}, {"--to", "dec.1.1:q"}}), "no direct path");
        VERIFY_CONTAINS(pathsWith({{"--to", "dec.1.1:x"}}), "is not a receiver");
        VERIFY_CONTAINS(refusalOf([&] { gpt2.ask<PatchMapAnalysis>({{"--at", "zebra"}}); }), "No prompt has");
        VERIFY_CONTAINS(refusalOf([&] {
                            gpt2.ask<LensAnalysis>({{"--text", "We"}, {"--reply", "999999"}});
                        }),
                        "has no token");
        VERIFY_CONTAINS(refusalOf([&] { bert.ask<CircuitAnalysis>(); }), "normalises it after every branch");
        VERIFY_CONTAINS(refusalOf([&] { t5.ask<CircuitAnalysis>(typedFor(t5)); }), "has two streams");
        VERIFY_CONTAINS(refusalOf([&] { t5.ask<AttributionAnalysis>(); }), "needs a typed prompt");
        VERIFY_CONTAINS(refusalOf([&] {
                            classifier.ask<LensAnalysis>({{"--text", "a"}, {"--right", "zebra"}});
                        }),
                        "has no label");
        classifier.set = classifier.engine.open({fixtureFolder() / "tasks/bert-embedder"});
        VERIFY_CONTAINS(refusalOf([&] { classifier.ask<LensAnalysis>({{"--text", "a"}}); }), "gives no such answer");
    }

    void rowsWithAnswersOfSeveralTokensAreLeftOutAndNamed() {
        CircuitBench bench("gpt2");
        const auto open = [&bench](const std::string& rows) {
            bench.set = bench.engine.open(
                {Fixture("gpt2").request.model, {bench.scratch.write("a.tsv", "prompt\tright\twrong\n" + rows)}});
        };
        open("It is in\tthe\ta\n");
        const auto alone = bench.ask<AttributionAnalysis>();
        open("It is in\tthe\ta\nIt is in\tthe\tthe city\n");
        const auto mixed = bench.ask<AttributionAnalysis>();
        QCOMPARE(toCsv(mixed.table()), toCsv(alone.table()));
        VERIFY_CONTAINS(toQString(mixed.caveats().front().text), "1 (the first on line 3)");
        open("It is in\tthe\tthe city\n");
        VERIFY_CONTAINS(refusalOf([&] { bench.ask<AttributionAnalysis>(); }), "Every row of a.tsv");
    }

    void aHeadsPageTakesOverOnlyWhatRestsOnEnough() {
        CircuitBench bench("gpt2");
        const auto fresh = bench.ask<HeadPageAnalysis>({{"--head", "dec.1.1"}});
        Study study;
        study.put(bench.ask<AttributionAnalysis>({{"--sample", "1"}}).clone());
        study.put(bench.ask<CircuitAnalysis>({{"--steps", "0"}}).clone());
        study.put(bench.ask<CircuitAnalysis>({{"--sample", "1"}}).clone());
        QCOMPARE(toCsv(bench.ask<HeadPageAnalysis>({{"--head", "dec.1.1"}}, {}, study).table()), toCsv(fresh.table()));
        study.put(bench.ask<CircuitAnalysis>().clone());
        QCOMPARE(bench.ask<HeadPageAnalysis>({{"--head", "dec.1.1"}}, {}, study).edgePrompts, 2);
    }

    void aRepliesTokenIsSetAgainstATypedOne() {
        for (const auto* family : {"gpt2", "llama"}) {
            CircuitBench bench(family);
            const auto ids = Tokenizer::load(Fixture(family).request.model)->encode("We saw in the").ids;
            const auto replied = bench.ask<AttributionAnalysis>(
                {{"--text", "We saw"}, {"--reply", concat(ids[ids.size() - 2], ',', ids.back())}, {"--wrong", "a"}});
            QCOMPARE(
                toCsv(replied.table()),
                toCsv(bench.ask<AttributionAnalysis>({{"--text", "We saw in"}, {"--right", "the"}, {"--wrong", "a"}})
                          .table()));
        }
    }

    void behavioursAndTheHeadsPageFindPlantedHeads() {
        CircuitBench bench("t5");
        const HeadId previous{{AttentionKind::Encoder, 1}, 0}, planted{{AttentionKind::Decoder, 0}, 1};
        auto request = Fixture("t5").request;
        request.model = plantedT5(bench.scratch);
        bench.set = bench.engine.open(request);
        const auto translator = bench.ask<BehaviourAnalysis>();
        VERIFY_CLOSE(translator.of(Behaviour::PreviousToken).at(previous).value(), 1, 1e-3);
        VERIFY_CLOSE(translator.of(Behaviour::PreviousToken).at(planted).value(), 0, 1e-3);
        QVERIFY(translator.of(Behaviour::Copying).values().empty());

        const auto page =
            bench.ask<HeadPageAnalysis>({{"--head", previous.name()}, {"--sample", "20"}, {"--metric", "loss"}});
        QCOMPARE(std::ranges::max(page.habits->distances.bars, {}, &Bars::Bar::value).name, "1 back");
        for (const auto& text : page.habits->excerpts)
            QVERIFY(text.peak.key == text.peak.query - 1 && text.peak.weight > 0.99);
        QVERIFY(page.edges.empty() && page.habits->excerpts.size() > 10);

        bench.set = bench.engine.open({plantedChatModel(bench.scratch)});
        const auto induction = bench.ask<BehaviourAnalysis>().of(Behaviour::Induction);
        QVERIFY(induction.at(planted) > 0.8 && induction.at({planted.layer, 0}) < 0.05);
    }
};

REGISTER_SUITE(CircuitsTest);

} // namespace headscope::test

#include "circuitstest.moc"
