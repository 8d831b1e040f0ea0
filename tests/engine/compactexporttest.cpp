#include "engine/api/exportchecks.h"
#include "engine/export/exporttext.h"
#include "engine/probe/referencejob.h"
#include "tests/support/exportbench.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

constexpr auto compact = ExportFormat::Compact;

constexpr std::array formatsForAnyMask{ExportFormat::Compatible, ExportFormat::Compact};

/// The types of the tensors whose names hold `part`.
std::set<std::string> typesOf(const fs::path& folder, const std::string& part = {}) {
    std::set<std::string> types;
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors())
        if (name.find(part) != std::string::npos)
            types.insert(tensor.type);
    return types;
}

/// Each tensor's name, file and type.
std::set<std::string> layoutOf(const fs::path& folder) {
    std::set<std::string> layout;
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors())
        layout.insert(concat(name, tensor.file.filename(), tensor.type));
    return layout;
}

std::string dtypeOf(const fs::path& folder) {
    return Config::read(folder / "config.json")["dtype"].text();
}

} // namespace

class CompactExportTest : public QObject {
    Q_OBJECT

private slots:
    void reloadsWithTransformersMaskedAnswers_data() { Fixture::addSeparableFamiliesAndAdapters(); }
    void reloadsWithTransformersMaskedAnswers() {
        QFETCH(const QString, family);
        ExportBench bench(family);
        const auto expected = bench.fixture.expected["masked"];
        const auto mask = maskOf(bench.workspace, expected["off"].text());
        const auto report = bench.write({mask, {}, compact});
        const auto reopened = bench.reopen(report.folder);
        QCOMPARE(infoOf(reopened).layout.removedHeads(), mask.offHeads());
        QVERIFY(report.parameters < infoOf(bench.workspace).parameters);
        VERIFY_CLOSE(largestDifference(firstLogits(reopened, {}), firstLogits(bench.workspace, mask)), 0, 1e-4);
        QCOMPARE(bench.evaluate(reopened, "", bench.fixture.decoding).outputs, texts(expected["outputs"]));
        if (!family.endsWith("lora")) {
            QCOMPARE(layoutOf(report.folder), layoutOf(bench.fixture.request.model));
        }
        const auto scripts = fixtureFolder() / "../../resources/python";
        QCOMPARE(readFile(report.folder / "load_pruned.py"), readFile(scripts / "load_pruned.py"));
        QCOMPARE(fs::exists(report.folder / "to_onnx.py"), infoOf(reopened).task->classifies);
    }

    void prunesFurtherUnderTheOriginalNames_data() { Fixture::addSeparableFamilies(); }
    void prunesFurtherUnderTheOriginalNames() {
        QFETCH(const QString, family);
        ExportBench bench(family);
        const auto first = bench.reopen(bench.write({bench.mask("*.0.0,*.1.2"), {}, compact}).folder);
        const auto more = maskOf(first, "*.0.1,*.0.3,*.1.*");
        const auto wanted = firstLogits(bench.workspace, bench.awkwardMask());

        const auto again = bench.write({more, {}, compact}, first).folder;
        const auto atOnce = bench.write({bench.awkwardMask(), {}, compact}).folder;
        auto files = filesOf(again), expected = filesOf(atOnce);
        QVERIFY(files.erase("README.md") == 1 && expected.erase("README.md") == 1);
        QVERIFY(files == expected);
        VERIFY_CLOSE(largestDifference(firstLogits(bench.reopen(again), {}), wanted), 0, 1e-4);

        const auto restored = bench.write({}, bench.reopen(again));
        QCOMPARE(restored.parameters, infoOf(bench.workspace).parameters);
        QVERIFY(!fs::exists(restored.folder / "kept_heads.json") && !fs::exists(restored.folder / "load_pruned.py"));
        VERIFY_CLOSE(largestDifference(firstLogits(bench.reopen(restored.folder), {}), wanted), 0, 1e-4);
    }

    void cutsACheckpointThatTransformers4Pruned() {
        for (const QString family : {"bert", "gpt2"}) {
            ExportBench bench(family);
            const auto pruned = bench.open(Fixture(family + "-pruned").request);
            const auto more = maskOf(pruned, "*.0.2");
            const auto folder = bench.write({more, {}, compact}, pruned).folder;
            QVERIFY(!Config::read(folder / "config.json")["pruned_heads"]);
            const auto reopened = bench.reopen(folder);
            QCOMPARE(infoOf(reopened).layout.removedHeads().size(), infoOf(pruned).layout.removedHeads().size() + 1);
            VERIFY_CLOSE(largestDifference(firstLogits(reopened, {}), firstLogits(pruned, more)), 0, 1e-4);
        }
    }

    void holdsChangedWeightsInBothFormats_data() { Fixture::addSeparableFamiliesAndAdapters(); }
    void holdsChangedWeightsInBothFormats() {
        QFETCH(const QString, family);
        ExportBench bench(family);
        const auto mask = withPerturbedWeights(bench.workspace, bench.awkwardMask());
        const auto wanted = firstLogits(bench.workspace, mask);
        QVERIFY(largestDifference(firstLogits(bench.workspace, bench.awkwardMask()), wanted) > 1e-3);
        for (const auto format : formatsForAnyMask) {
            const auto report = bench.write({mask, {}, format});
            VERIFY_CLOSE(largestDifference(firstLogits(bench.reopen(report.folder), {}), wanted), 0, 1e-4);
            QCOMPARE(dtypeOf(report.folder), "float32");
            const auto unforeseen = report.bytes - exportBytes(bench.workspace, {mask, {}, format});
            QVERIFY(unforeseen > 0 && unforeseen < 20'000);
        }
        QCOMPARE(firstLogits(bench.workspace, mask), wanted);
    }

    void holdsWeightsThatWereChangedInACompactModel() {
        ExportBench bench("qwen2");
        const auto cut = bench.reopen(bench.write({bench.awkwardMask(), {}, compact}).folder);
        const auto mask = withPerturbedWeights(cut, maskOf(cut, "dec.2.0"));
        for (const auto format : formatsForAnyMask) {
            const auto reopened = bench.reopen(bench.write({mask, {}, format}, cut).folder);
            VERIFY_CLOSE(largestDifference(firstLogits(reopened, {}), firstLogits(cut, mask)), 0, 1e-4);
        }
    }

    void widensOnlyChangedWeightsUnlessTheTypeIsKept() {
        for (const QString family : {"gpt2", "llama", "gemma3"}) {
            ExportBench bench(family);
            const fs::path source = bench.fixture.request.model;
            const auto mask = withPerturbedWeights(bench.workspace, bench.awkwardMask());
            for (const auto format : formatsForAnyMask) {
                const auto wide = bench.write({mask, {}, format});
                QCOMPARE(typesOf(wide.folder, family == "gpt2" ? "c_proj" : "o_proj"), std::set<std::string>{"F32"});
                QCOMPARE(typesOf(wide.folder, family == "gpt2" ? "c_attn" : "q_proj"), typesOf(source));
                VERIFY_CONTAINS(cardOf(wide), "names float32");

                const auto narrow = bench.write({mask, {}, format, true});
                QCOMPARE(layoutOf(narrow.folder), layoutOf(source));
                QCOMPARE(dtypeOf(narrow.folder), dtypeOf(source));
                QVERIFY(narrow.maxLogitDifference > 10 * wide.maxLogitDifference);
                QVERIFY(narrow.maxLogitDifference < 0.2);
                VERIFY_CONTAINS(cardOf(narrow), "The rounding itself");
            }
        }
    }

    void stillChecksAnExportWhoseWeightsAreRounded() {
        ExportBench bench("distilbert");
        const auto source = bench.scratch.copyModel("distilbert");
        const auto workspace = bench.reopen(source);
        const ExportRequest overflowing{withPerturbedWeights(workspace, {}, 1e6), {}, compact, true};
        VERIFY_CONTAINS(refusalOf([&] { bench.write(overflowing, workspace); }), "do not fit in F16");
        Scratch::patchJson(source / "config.json", R"({"activation": "relu"})");
        const ExportRequest request{
            withPerturbedWeights(workspace, bench.awkwardMask()), {}, ExportFormat::Compatible, true};
        VERIFY_CONTAINS(refusalOf([&] { bench.write(request, workspace); }), "discarded");
    }

    void foldsMeansIntoTheBiases() {
        for (const QString family : {"bert", "bart", "gpt2"}) {
            ExportBench bench(family);
            auto mask = bench.awkwardMask();
            mask.setAblation(bench.collect<Ablation>(createReferenceJob, bench.workspace, AblationRequest{}).back());
            const auto folder = bench.write({mask, {}, compact}).folder;
            VERIFY_CLOSE(largestDifference(firstLogits(bench.reopen(folder), {}), firstLogits(bench.workspace, mask)),
                         0, 1e-4);
            QCOMPARE(dtypeOf(folder), "float32");
        }
    }

    /// Never rewrite this fixture: it stands for the exports that users have. A new version gets another.
    void opensAnExportOfVersion1() {
        const auto stored = fixtureFolder().parent_path() / "exports";
        const auto recorded = Config::read(stored / "compact-v1.json");
        const Scratch scratch;
        BlockingSession session;
        const auto workspace = session.open(
            {.model = stored / "compact-v1", .data = {.path = scratch.write("text.txt", recorded["text"].text())}});
        QCOMPARE(infoOf(workspace).layout.heads().size(), 5U);
        VERIFY_CLOSE(largestDifference(firstLogits(workspace, {}), numbers(recorded["logits"])), 0, 1e-4);
    }
};

REGISTER_SUITE(CompactExportTest);

} // namespace headscope::test

#include "compactexporttest.moc"
