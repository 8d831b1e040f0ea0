#include "engine/core/strings.h"
#include "engine/weights/tensorstore.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {

/// Checkpoints that Transformers 4 pruned, and adapters. InferenceTest holds the adapters' numbers to PEFT's.
class DerivedModelsTest : public QObject {
    Q_OBJECT

private slots:
    void prunedEqualsMasked_data() {
        QTest::addColumn<QString>("family");
        QTest::newRow("bert") << "bert";
        QTest::newRow("gpt2") << "gpt2";
    }
    void prunedEqualsMasked() {
        QFETCH(const QString, family);
        const Fixture whole(family);
        const auto expected = whole.expected["masked"];
        auto request = Fixture(family + "-pruned").request;
        BlockingSession session;
        const auto pruned = session.open(request);
        const auto original = session.open(whole.request);
        QCOMPARE(infoOf(pruned).layout.removedHeads(), maskOf(original, expected["off"].text()).offHeads());
        QVERIFY(infoOf(pruned).parameters < infoOf(original).parameters);
        const auto dense = session.evaluate(pruned, "");
        QCOMPARE(dense.outputs, texts(expected["outputs"]));
        VERIFY_CLOSE(dense.estimates.back().value, expected["metrics"]["loss"].number(), 1e-4);

        // Heads keep their original numbers.
        const auto more = whole.heads("enc.0.2");
        const double loss = session.evaluate(original, expected["off"].text() + ',' + more).estimates.back().value;
        VERIFY_CLOSE(session.evaluate(pruned, more).estimates.back().value, loss, 1e-5);
        VERIFY_CONTAINS(refusalOf([&] { maskOf(pruned, whole.heads("enc.0.1")); }), "pruned");
        QCOMPARE(session.inspect(pruned, {"a b"}, more).attention.size(), 6U);

        const Scratch scratch;
        request.model = session.exportTo(pruned, more, scratch.path("restored")).folder;
        const auto restored = session.open(request);
        QCOMPARE(infoOf(restored).parameters, infoOf(original).parameters);
        VERIFY_CLOSE(session.evaluate(restored, "").estimates.back().value, loss, 1e-5);
    }

    void prunedHeadsScoreAsUnderAMask_data() { prunedEqualsMasked_data(); }
    void prunedHeadsScoreAsUnderAMask() {
        QFETCH(const QString, family);
        const auto expected = Fixture(family).expected;
        auto request = Fixture(family + "-pruned").request;
        request.data.limit = expected["scored_examples"].size();
        BlockingSession session;
        const auto pruned = session.open(request);
        for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
            const auto scores = session.score(pruned, kind, "").raw;
            QCOMPARE(scores.values().size(), 6U);
            // LRP's guard is a mean over the features that a layer has, so it moves a little.
            const double tolerance = kind == ScoreKind::Relevance ? 0.03 : 1e-3;
            for (const auto& [head, score] : scores.values())
                VERIFY_CLOSE(score, expected["masked"][std::string(scoreName(kind))][head.name()].number(),
                             tolerance * score);
        }
    }

    void anAdapterThatCannotBeMergedIsRefused_data() {
        QTest::addColumn<QString>("complaint");
        QTest::newRow(R"({"peft_type": "PREFIX_TUNING"})") << "only LoRA";
        QTest::newRow(R"({"init_lora_weights": "pissa_niter_4"})") << "changed the base model";
        QTest::newRow(R"({"init_lora_weights": "astra"})") << "changed the base model";
        QTest::newRow(R"({"layer_replication": [[0, 2]]})") << "layer_replication";
        QTest::newRow(R"({"task_type": "TOKEN_CLS"})") << "a tagger";
        QTest::newRow(R"({"task_type": "SEQ_CLS"})") << "lacks the tensor score.weight";
        QTest::newRow(R"({"alpha_pattern": {"*a": 1}})") << "pattern";
    }
    void anAdapterThatCannotBeMergedIsRefused() {
        QFETCH(const QString, complaint);
        const Scratch scratch;
        scratch.copyModel("gpt2");
        const auto adapter = scratch.copyModel("gpt2-lora");
        Scratch::patchJson(adapter / "adapter_config.json", QTest::currentDataTag());
        VERIFY_CONTAINS(refusalOf([&] { BlockingSession().open({adapter}); }), complaint);
    }

    void anAdapterWithoutATaskTypeTakesItsClassAndItsOwnLabelCount() {
        const Scratch scratch;
        Fixture fixture("roberta-lora");
        Scratch::patchJson(scratch.copyModel("roberta-mlm") / "config.json", R"({"id2label": {"0": "LABEL_0"}})");
        fixture.request.model = scratch.copyModel("roberta-lora");
        Scratch::patchJson(
            scratch.path("roberta-lora/adapter_config.json"),
            R"({"task_type": null, "auto_mapping": {"base_model_class": "RobertaForSequenceClassification"}})");
        BlockingSession session;
        VERIFY_CLOSE(session.evaluate(session.open(fixture.request), "").estimates.back().value,
                     fixture.expected["dense"]["metrics"]["loss"].number(), 1e-4);
    }

    void anOutputLayerThatDiffersNeverReplacesItsTiedEmbedding() {
        const Scratch scratch;
        Fixture fixture("llama");
        fixture.request.model = scratch.copyModel("llama");
        Scratch::patchJson(scratch.path("llama/config.json"), R"({"tie_word_embeddings": true})");
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        QCOMPARE(session.evaluate(workspace, "").outputs, texts(fixture.expected["dense"]["outputs"]));
        VERIFY_CONTAINS(join(infoOf(workspace).notes, " ").c_str(), "different weights for each");
        QVERIFY(infoOf(session.open(Fixture("qwen2").request)).notes.empty());
    }

    void anAdapterOnAnotherBaseIsRefused() {
        for (const auto& [adapter, base] : {std::pair{"gpt2-lora", "llama"}, {"gpt2-lora", "gpt2-pruned"}}) {
            const OpenRequest request{.model = fixtureFolder() / adapter,
                                      .modelOptions = {.base = fixtureFolder() / base}};
            VERIFY_CONTAINS(refusalOf([&] { BlockingSession().open(request); }), "--base");
        }
    }

    void aCheckpointSavedWithoutItsPrefixOpens() {
        const Scratch scratch;
        Fixture fixture("gpt2");
        fixture.request.model = scratch.copyModel("gpt2");
        const auto file = scratch.path("gpt2/model.safetensors");
        // The spaces keep the header's length.
        writeFileAtomically(file, replaceAll(readFile(file), "\"transformer.", "            \""));
        QVERIFY(TensorStore(file.parent_path()).tensors().contains("wte.weight"));
        BlockingSession session;
        fixture.request.model =
            session
                .exportTo(session.open(fixture.request), fixture.expected["masked"]["off"].text(), scratch.path("out"))
                .folder;
        QCOMPARE(session.evaluate(session.open(fixture.request), "").outputs,
                 texts(fixture.expected["masked"]["outputs"]));
    }

    void aTrainerCheckpointOpensAndExportsWithItsParentsTokenizer() {
        const Scratch scratch;
        Fixture fixture("xlm-roberta");
        const auto run = scratch.copyModel("xlm-roberta");
        fixture.request.model = run / "checkpoint-500";
        fs::create_directory(fixture.request.model);
        for (const char* name : {"config.json", "model.safetensors"})
            fs::rename(run / name, run / "checkpoint-500" / name);
        BlockingSession session;
        fixture.request.model = session.exportTo(session.open(fixture.request), "", scratch.path("out")).folder;
        QCOMPARE(session.evaluate(session.open(fixture.request), "").outputs,
                 texts(fixture.expected["dense"]["outputs"]));
    }
};

REGISTER_SUITE(DerivedModelsTest);

} // namespace headscope::test

#include "derivedmodelstest.moc"
