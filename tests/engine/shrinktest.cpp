#include "engine/api/exportchecks.h"
#include "engine/probe/scorejob.h"
#include "tests/support/shrinkbench.h"
#include "tests/support/suite.h"

namespace headscope::test {

/// The search for speed, and the checkpoints that come of it.
class ShrinkTest : public QObject {
    Q_OBJECT

private slots:
    void inputsGoInTheOrderOfLeastSquares() {
        for (const bool hasIntercept : {false, true})
            QVERIFY(eliminatesAsLeastSquaresWould(20, hasIntercept));
    }

    void theKnapsackFindsTheBestOfAllShapes() {
        for (int seed = 0; seed < 40; ++seed) {
            const bool isEven = seed % 2 == 0;
            const auto trial = chooseAmongRandomShapes(seed, isEven);
            QVERIFY(trial.isWithinLimit && (trial.isEven || !isEven));
            VERIFY_CLOSE(trial.error, trial.leastError, 1e-9);
        }
    }

    void everyFamilyShrinksAndItsExportsComputeTheSame_data() { Fixture::addFamiliesAndAdapters(); }
    void everyFamilyShrinksAndItsExportsComputeTheSame() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        for (const auto format : {ExportFormat::Compact, ExportFormat::Stock}) {
            const auto point = bench.shrink({.speedUp = 1.28, .shapes = shapesOf(format)}).back();
            QVERIFY(bench.arithmeticSavedBy(point.mask()) >= 1.28 && point.speed);
            const auto report = bench.write({.mask = point.mask(), .format = format});
            // A stock T5 also loses columns of its position bias.
            VERIFY_CLOSE(report.parameters, point.speed->footprint.parameters, format == ExportFormat::Stock ? 64 : 0);
            QCOMPARE(fs::exists(report.folder / "kept_heads.json"), format == ExportFormat::Compact);
            const auto reopened = bench.reopen(report.folder);
            VERIFY_CLOSE(footprintOf(reopened, {}, 16).operations, point.speed->footprint.operations, 0);
            // A stock export rounds the refitted weights to the source's type.
            VERIFY_CLOSE(bench.measure(Metric::Loss, reopened),
                         bench.measure(Metric::Loss, bench.workspace, point.mask()),
                         format == ExportFormat::Stock ? 0.01 : 1e-4);
        }
    }

    void aRemovedLayerIsLeftOutAndTheLaterOnesMoveUp_data() { Fixture::addFamilies(); }
    void aRemovedLayerIsLeftOutAndTheLaterOnesMoveUp() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        const LayerId second{bench.info().widths.begin()->first.kind, 1};
        const auto mask = bareMask(bench.workspace, {bench.mask("enc.1.*").offHeads(), {{second, {}}}, {second}});
        if (readFile(bench.fixture.request.model + "/config.json").find("inverse_layer_idx\": true") !=
            std::string::npos) {
            VERIFY_CONTAINS(refusalOf([&] { bench.write({.mask = mask, .format = ExportFormat::Stock}); }),
                            "depends on its number");
            return;
        }
        QCOMPARE(fastFormatFor(bench.workspace, mask), ExportFormat::Stock);
        const auto report = bench.write({.mask = mask, .format = ExportFormat::Stock});
        const auto reopened = bench.reopen(report.folder);
        QCOMPARE(infoOf(reopened).widths.size(), bench.info().widths.size() - 1);
        QCOMPARE(report.parameters, footprintOf(bench.workspace, mask, 16).parameters);
        VERIFY_CLOSE(bench.measure(Metric::Loss, reopened), bench.measure(Metric::Loss, bench.workspace, mask), 1e-4);
        VERIFY_CONTAINS(cardOf(report), QString("**Layers removed:** `%1`").arg(second.name().c_str()));
        VERIFY_CONTAINS(refusalOf([&] { bench.write({.mask = mask}); }), "cannot leave out a layer");
    }

    void refittingMakesUpForUnitsAndLayers_data() { Fixture::addOneOfEachShape(); }
    void refittingMakesUpForUnitsAndLayers() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        const auto point = bench.shrink({.speedUp = 1.25, .parts = {PrunedPart::Units, PrunedPart::Layers}}).back();
        QVERIFY(bench.divergenceOf(point.mask()) < bench.divergenceOf(bareMask(bench.workspace, point.cut)));
    }

    void aUnitThatRepeatsAnotherGoesAtNoCost() {
        for (const QString family : {"bert", "llama"}) {
            ShrinkBench bench(family);
            bench.workspace = withTwinUnits(bench.workspace);
            const auto point = bench.shrink({.speedUp = 1.02, .parts = {PrunedPart::Units}}).back();
            QCOMPARE(point.cut.keptUnits.size(), 1U);
            const auto& [layer, units] = *point.cut.keptUnits.begin();
            std::set<int> pairs;
            for (const int unit : units)
                pairs.insert(unit / 2);
            QCOMPARE(layer.index, 0);
            QCOMPARE(2 * std::ssize(pairs), bench.info().widths.at(layer).whole);
            QVERIFY(bench.divergenceOf(point.mask()) < 0.01 * bench.divergenceOf(bareMask(bench.workspace, point.cut)));
        }
    }

    void onlyWhatMayGoDoes() {
        ShrinkBench bench("t5");
        const auto cutFor = [&bench](PruneRequest request) {
            request.speedUp = 1.15;
            return bench.shrink(std::move(request)).back().cut;
        };
        QVERIFY(!cutFor({.parts = {PrunedPart::Heads}}).goesBeyondHeads());
        const auto units = cutFor({.parts = {PrunedPart::Units}});
        QVERIFY(units.heads.empty() && units.removedLayers.empty() && units.goesBeyondHeads());
        const auto layers = cutFor({.parts = {PrunedPart::Layers}});
        QCOMPARE(layers.keptUnits.size(), layers.removedLayers.size());
        QVERIFY(std::ranges::all_of(layers.heads, [&](HeadId head) { return layers.removes(head.layer); }));
        const auto locked = bench.mask("enc.*.1").offHeads(), off = bench.mask("dec.0.0").offHeads();
        const auto encoder = cutFor({.kinds = {AttentionKind::Encoder}, .locked = locked, .off = off});
        QVERIFY(encoder.heads.contains(*off.begin()) && encoder.removedLayers.empty());
        for (const auto head : encoder.heads)
            QVERIFY(!locked.contains(head) && (head.layer.kind == AttentionKind::Encoder || off.contains(head)));
        for (const auto& [layer, kept] : encoder.keptUnits)
            QCOMPARE(layer.kind, AttentionKind::Encoder);
    }

    void aSpeedOutOfReachIsRefusedBeforeAnyRefit() {
        ShrinkBench bench("bert");
        VERIFY_CONTAINS(refusalOf([&] { bench.shrink({.speedUp = 3, .parts = {PrunedPart::Heads}}); }),
                        "times as fast. Ask for less");
        QVERIFY(std::ranges::none_of(bench.progress,
                                     [](const Progress& step) { return step.activity.ends_with("Refitting"); }));
        VERIFY_CONTAINS(refusalOf([&] { bench.shrink({.speedUp = 1}); }), "above 1");
        VERIFY_CONTAINS(refusalOf([&] { bench.shrink({.method = PruneMethod::Michel, .speedUp = 2}); }), "'refit'");
        VERIFY_CONTAINS(refusalOf([&] { bench.shrink({.share = 0.5, .shapes = Shapes::Stock}); }),
                        "cannot have fewer heads");
    }

    void aShareOfTheHeadsInStockShapesIsStatedByTheConfig() {
        for (const QString family : {"t5", "llama", "qwen3"}) {
            ShrinkBench bench(family);
            const auto mask = bench.shrink({.share = 0.5, .shapes = Shapes::Stock}).back().mask();
            const auto reopened = bench.reopen(bench.write({.mask = mask, .format = ExportFormat::Stock}).folder);
            QCOMPARE(2 * infoOf(reopened).layout.heads().size(), bench.info().layout.heads().size());
            QVERIFY(infoOf(reopened).layout.removedHeads().empty());
            QCOMPARE(infoOf(reopened).family.c_str(), family == "llama" ? "mistral" : family);
        }
    }

    void aStockExportPadsAnUnevenMaskOrRefusesIt() {
        ShrinkBench bench("t5");
        const auto mask = bench.mask("*.*.0,enc.1.2,cross.0.*");
        const auto reopened = bench.reopen(bench.write({.mask = mask, .format = ExportFormat::Stock}).folder);
        QCOMPARE(infoOf(reopened).layout.widestLayer(), 3);
        QCOMPARE(fastFormatFor(bench.workspace, mask), ExportFormat::Compact);
        VERIFY_CLOSE(bench.measure(Metric::Loss, reopened), bench.measure(Metric::Loss, bench.workspace, mask), 1e-4);
        // One table biases every layer, so another head in each saves nothing.
        const auto refusalFor = [](ShrinkBench& own, const char* off) {
            return refusalOf([&] { own.write({.mask = own.mask(off), .format = ExportFormat::Stock}); });
        };
        VERIFY_CONTAINS(refusalFor(bench, "*.0.0,*.1.1,enc.2.2"), "no smaller");
        // CTranslate2 would convert the first, and Transformers load the second, and each compute something else.
        for (const QString family : {"qwen2", "olmo2"}) {
            ShrinkBench other(family);
            VERIFY_CONTAINS(refusalFor(other, "*.*.0,*.*.1"), "all their heads");
        }
    }

    void aShrunkenExportShrinksAgainAndCanBeMadeWhole() {
        ShrinkBench bench("phi3");
        const auto whole = bench.info().parameters;
        bench.workspace = bench.reopen(
            bench.write({.mask = bench.shrink({.speedUp = 1.25}).back().mask(), .format = ExportFormat::Compact})
                .folder);
        QVERIFY(bench.info().caveats.empty());
        const auto mask = bench.shrink({.speedUp = 1.1, .parts = {PrunedPart::Heads, PrunedPart::Units}}).back().mask();
        for (const auto format : {ExportFormat::Compact, ExportFormat::Compatible}) {
            const auto report = bench.write({.mask = mask, .format = format});
            QCOMPARE(report.parameters < bench.info().parameters, format == ExportFormat::Compact);
            QVERIFY(report.parameters <= whole);
            VERIFY_CLOSE(bench.measure(Metric::Loss, bench.reopen(report.folder)),
                         bench.measure(Metric::Loss, bench.workspace, mask), 1e-4);
            QCOMPARE(readFile(report.folder / "config.json").find("auto_map") != std::string::npos,
                     format == ExportFormat::Compact);
        }
    }

    void aManifestWhoseWidthsDoNotFitIsRefused() {
        ShrinkBench bench("bert");
        const LayerId first{};
        const auto folder =
            bench
                .write({.mask = bareMask(bench.workspace, {{}, {{first, {1, 5, 6}}}}), .format = ExportFormat::Compact})
                .folder;
        QCOMPARE(infoOf(bench.reopen(folder)).widths.at(first).units, 3);
        for (const auto* widths : {R"({"enc.0": 41})", R"({"enc.0": -1})", R"({"enc.0": 3, "dec.0": 3})", "[3]"}) {
            Scratch::patchJson(folder / "kept_heads.json", concat(R"({"feed_forward_widths": )", widths, '}'));
            VERIFY_CONTAINS(refusalOf([&] { bench.reopen(folder); }), "feed_forward_widths");
        }
    }

    void aFurtherHeadGoesOffInTheShrunkenModelButACutOneEndsIt() {
        ShrinkBench bench("bert");
        const auto shrunken = bench.shrink({.speedUp = 2}).back().mask();
        auto mask = shrunken;
        const auto heads = bench.info().layout.heads();
        const auto live = *std::ranges::find_if(heads, [&](HeadId head) { return !mask.isOff(head); });
        mask.setOff(live);
        QVERIFY(mask.isShrunken() && bench.divergenceOf(mask) != bench.divergenceOf(shrunken));
        mask.setOff(live, false);
        QVERIFY(mask == shrunken);
        mask.setOff(*shrunken.offHeads().begin(), false);
        QVERIFY(!mask.weights());
    }

    void scoresOfAShrunkenMaskAreThoseOfItsExport_data() { Fixture::addOneOfEachShape(); }
    void scoresOfAShrunkenMaskAreThoseOfItsExport() {
        QFETCH(const QString, family);
        ShrinkBench bench(family);
        const auto last = bench.info().widths.rbegin()->first;
        Cut cut{{}, {{bench.info().widths.begin()->first, {}}, {last, {0, 3, 4, 9}}}};
        const auto mask = bareMask(bench.workspace, cut);
        const auto reopened = bench.reopen(bench.write({.mask = mask, .format = ExportFormat::Compact}).folder);
        for (const auto kind :
             {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::AttnLrp, ScoreKind::Confidence}) {
            const auto own =
                bench.collect<ScoreMap>(createScoreJob, bench.workspace, ScoreRequest{kind, mask, 0, 0}).back().raw;
            for (const auto exported = bench.score(reopened, kind, "").raw;
                 const auto& [head, score] : exported.values())
                VERIFY_CLOSE(own.at(head).value(), score, 1e-4 + 1e-3 * std::abs(score));
        }
    }
};

REGISTER_SUITE(ShrinkTest);

} // namespace headscope::test

#include "shrinktest.moc"
