#include "engine/hub/checkpoint.h"
#include "engine/model/loading/compactformat.h"
#include "tests/support/compactprobes.h"
#include "tests/support/fixture.h"
#include "tests/support/mockhub.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

/// The heads that go from each of a stack's layers.
using Cuts = std::vector<std::set<int>>;

HeadMask maskFrom(const HeadLayout& layout, const Cuts& self, const Cuts& cross) {
    HeadMask mask;
    for (const auto head : layout.heads())
        mask.setOff(head,
                    (head.layer.kind == AttentionKind::Cross ? cross : self).at(head.layer.index).contains(head.index));
    return mask;
}

/// Uneven layers. Where heads share keys in pairs, a pair goes whole, in part, and one of each.
std::vector<HeadMask> awkwardMasks(const HeadLayout& layout) {
    const std::set all{0, 1, 2, 3};
    return {maskFrom(layout, {all, {0, 1}, {1}}, {{1}, all}), maskFrom(layout, {{0, 2}, {2}, all}, {{}, {0, 2}}),
            maskFrom(layout, {all, all, all}, {all, all})};
}

void verifySameLogits(const std::vector<float>& actual, const std::vector<float>& expected) {
    QCOMPARE(actual.size(), expected.size());
    for (std::size_t index = 0; index < expected.size(); ++index)
        VERIFY_CLOSE(actual[index], expected[index], 1e-4);
}

/// The fixture that Transformers 4 pruned has a compact checkpoint's tensors. This gives it the manifest.
fs::path compactBert(const Scratch& scratch) {
    auto folder = scratch.copyModel("bert-pruned");
    const auto workspace = BlockingSession().open({folder});
    writeFileAtomically(folder / manifestFileName, spellManifest(infoOf(workspace).layout));
    Scratch::patchJson(folder / "config.json", R"({"pruned_heads": null})");
    return folder;
}

QString refusalToOpenCompact(const fs::path& model) {
    return refusalOf([&] { BlockingSession().open({model}); });
}

} // namespace

class CompactTest : public QObject {
    Q_OBJECT

private slots:
    void compactedEqualsMasked_data() { Fixture::addSeparableFamiliesAndAdapters(); }
    void compactedEqualsMasked() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = 6;
        BlockingSession session;
        const auto whole = session.open(fixture.request);
        const auto& layout = infoOf(whole).layout;
        for (const auto& mask : awkwardMasks(layout)) {
            const auto compact = compactedWorkspace(whole, mask);
            QCOMPARE(infoOf(compact).layout.removedHeads(), mask.offHeads());
            verifySameLogits(firstLogits(compact, {}), firstLogits(whole, mask));
            for (const int beam : {1, 3}) {
                fixture.decoding.beam = beam;
                const auto masked = session.evaluate(whole, mask.spelling(layout), fixture.decoding);
                const auto cut = session.evaluate(compact, "", fixture.decoding);
                QCOMPARE(cut.outputs, masked.outputs);
                VERIFY_CLOSE(cut.estimates.back().value, masked.estimates.back().value, 1e-4);
            }
        }
    }

    void headsScoreAndAttendAsUnderTheMask_data() { Fixture::addSeparableFamilies(); }
    void headsScoreAndAttendAsUnderTheMask() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = 2;
        BlockingSession session;
        const auto whole = session.open(fixture.request);
        const auto mask = awkwardMasks(infoOf(whole).layout).front();
        const auto off = mask.spelling(infoOf(whole).layout);
        const auto compact = compactedWorkspace(whole, mask);
        for (const auto kind : allScoreKinds) {
            const auto masked = session.score(whole, kind, off).raw;
            const auto cut = session.score(compact, kind, "").raw;
            QCOMPARE(cut.values().size(), masked.values().size());
            // LRP's guard is a mean over the features that a layer has, so it moves a little.
            for (const auto& [head, score] : masked.values())
                VERIFY_CLOSE(cut.at(head).value(), score, kind == ScoreKind::Relevance ? 0.02 : 1e-3 * score + 1e-6);
        }
        const auto masked = session.inspect(whole, {"a b c"}, off).attention;
        const auto cut = session.inspect(compact, {"a b c"}, "").attention;
        QCOMPARE(cut.size(), infoOf(compact).layout.heads().size());
        for (const auto& [head, map] : cut)
            verifySameLogits({map.weights().begin(), map.weights().end()},
                             {masked.at(head).weights().begin(), masked.at(head).weights().end()});
    }

    void moreHeadsGoUnderTheirOriginalNames_data() { Fixture::addOneOfEachShape(); }
    void moreHeadsGoUnderTheirOriginalNames() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        const auto whole = BlockingSession().open(fixture.request);
        const auto once = compactedWorkspace(whole, maskOf(whole, "*.0.0,*.1.0,*.1.1"));
        const auto more = maskOf(once, fixture.heads("*.0.1,enc.1.2"));
        const auto expected = firstLogits(whole, maskOf(whole, fixture.heads("*.0.0,*.1.0,*.1.1,*.0.1,enc.1.2")));
        verifySameLogits(firstLogits(once, more), expected);
        verifySameLogits(firstLogits(compactedWorkspace(once, more), {}), expected);
    }

    void changedWeightsAreCutToo_data() { Fixture::addOneOfEachShape(); }
    void changedWeightsAreCutToo() {
        QFETCH(const QString, family);
        const auto whole = BlockingSession().open(Fixture(family).request);
        const auto mask = withHalvedProjections(whole, awkwardMasks(infoOf(whole).layout).front());
        QVERIFY(firstLogits(whole, mask) != firstLogits(whole, mask.withOriginalWeights()));
        verifySameLogits(firstLogits(compactedWorkspace(whole, mask), {}), firstLogits(whole, mask));
    }

    void onlyCutLayersAreCopied() {
        const auto whole = BlockingSession().open(Fixture("bert").request);
        QCOMPARE(sharedProjections(whole, compactedWorkspace(whole, maskOf(whole, "enc.1.0"))), 5);
    }

    void aCompactFolderOpensWithTransformersFigures() {
        const Scratch scratch;
        Fixture fixture("bert");
        const auto manifest = compactBert(scratch) / manifestFileName;
        Scratch::patchJson(manifest, R"({"note": "other keys are ignored"})");
        fixture.request.model = manifest;
        BlockingSession session;
        const auto compact = session.open(fixture.request);
        QCOMPARE(std::ranges::count(infoOf(compact).files, fs::canonical(manifest)), 1);
        VERIFY_CLOSE(session.evaluate(compact, "").estimates.back().value,
                     fixture.expected["masked"]["metrics"]["loss"].number(), 1e-4);
    }

    void aCompatibleExportOfACompactFolderLeavesItsManifestAndLoaderBehind() {
        const Scratch scratch;
        const auto folder = compactBert(scratch);
        for (const char* name : {"load_pruned.py", "to_onnx.py", "README.md"})
            writeFileAtomically(folder / name, "old");
        BlockingSession session;
        const auto restored = session.exportTo(session.open({folder}), "", scratch.path("out")).folder;
        QVERIFY(!fs::exists(restored / manifestFileName));
        for (const auto& file : fs::directory_iterator(restored))
            QVERIFY(readFile(file) != "old");
    }

    void theManifestIsDownloadedWithTheModel() {
        const Scratch scratch;
        const MockHub hub(compactBert(scratch));
        const auto workspace = BlockingSession().open({MockHub::model});
        QCOMPARE(infoOf(workspace).layout.removedHeads().size(), 6U);
    }

    void aManifestThatDoesNotFitIsRefused_data() {
        QTest::addColumn<QString>("complaint");
        QTest::newRow(R"({"version": 3, "kept_heads": 7})") << "version (3) is newer than this Headscope";
        QTest::newRow(R"({"version": 2})") << "should give the units of the narrowed layers";
        QTest::newRow(R"({"version": 2, "feed_forward_widths": {"enc.0": 9999}})") << "does not fit a layer";
        QTest::newRow(R"({"version": 2, "feed_forward_widths": {"enc.9": 1}})") << "does not fit a layer";
        QTest::newRow(R"({"version": null})") << "version (missing)";
        QTest::newRow(R"({"format": "other"})") << "headscope-compact";
        QTest::newRow(R"({"kept_heads": [1]})") << "heads of each layer";
        QTest::newRow(R"({"kept_heads": {"enc.1": null}})") << "enc.1 (missing)";
        QTest::newRow(R"({"kept_heads": {"enc.1": 2}})") << "should list";
        QTest::newRow(R"({"kept_heads": {"dec.0": []}})") << "a layer that config.json does not have";
        QTest::newRow(R"({"kept_heads": {"enc.0": [2, 0]}})") << "ascending";
        QTest::newRow(R"({"kept_heads": {"enc.0": [2, 2]}})") << "without repeats";
        QTest::newRow(R"({"kept_heads": {"enc.0": [0, 4]}})") << "between 0 and 3";
        QTest::newRow(R"({"kept_heads": {"enc.0": [-1]}})") << "between 0 and 3";
        QTest::newRow(R"({"kept_heads": {"enc.0": [0.5]}})") << "whole number";
        QTest::newRow(R"({"kept_heads": {"enc.0": [0, 1, 2, 3]}})") << "config.json and kept_heads.json imply";
        QTest::newRow("[]") << "should be an object";
    }
    void aManifestThatDoesNotFitIsRefused() {
        QFETCH(const QString, complaint);
        const Scratch scratch;
        const auto folder = compactBert(scratch);
        Scratch::patchJson(folder / manifestFileName, QTest::currentDataTag());
        const auto refusal = refusalToOpenCompact(folder);
        VERIFY_CONTAINS(refusal, complaint);
        VERIFY_CONTAINS(refusal, manifestFileName);
    }

    void aManifestThatIsContradictedCutShortOrLostIsNamed() {
        const Scratch scratch;
        const auto folder = compactBert(scratch);
        Scratch::patchJson(folder / "config.json", R"({"pruned_heads": {"0": [1]}})");
        VERIFY_CONTAINS(refusalToOpenCompact(folder), "stands beside kept_heads.json");
        Scratch::patchJson(folder / "config.json", R"({"pruned_heads": {"0": null}})");
        fs::resize_file(folder / manifestFileName, 40);
        VERIFY_CONTAINS(refusalToOpenCompact(folder), "kept_heads.json is not valid JSON");
        fs::rename(folder / manifestFileName, folder / "load_pruned.py");
        VERIFY_CONTAINS(refusalToOpenCompact(folder), "without its kept_heads.json");
    }
};

REGISTER_SUITE(CompactTest);

} // namespace headscope::test

#include "compacttest.moc"
