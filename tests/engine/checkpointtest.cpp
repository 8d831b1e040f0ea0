#include "engine/core/strings.h"
#include "engine/io/tensorstore.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

QString refusalToOpen(const fs::path& model) {
    return refusalOf([&] { BlockingSession().open({model}); });
}

} // namespace

class CheckpointTest : public QObject {
    Q_OBJECT

private slots:
    void refusesAConfigThatItWouldMisread_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("changes");
        QTest::addColumn<QString>("complaint");
        const auto row = [](const char* family, const char* changes, const char* complaint) {
            QTest::newRow(changes) << family << changes << complaint;
        };
        row("bert", R"({"model_type": "mamba"})", "bert, distilbert, t5, marian");
        row("bert", R"({"architectures": ["BertForTokenClassification"]})", "BertForTokenClassification");
        row("bert", R"({"position_embedding_type": "relative_key"})", "relative_key");
        row("bert", R"({"hidden_act": "mish"})", "hidden_act");
        row("bert", R"({"problem_type": "multi_label_classification"})", "multi_label");
        row("bert", R"({"id2label": {"1": null, "2": null}})", "regression");
        row("bert", R"({"num_hidden_layers": 4})", "lacks the tensor bert.encoder.layer.3");
        row("bert", R"({"num_hidden_layers": 2})", "has a tensor, bert.encoder.layer.2");
        row("bert", R"({"num_attention_heads": 5})", "should divide");
        row("bert", R"({"pruned_heads": {"0": [1]}})", "pruned_heads");
        row("distilbert", R"({"hidden_dim": 41})", "has the shape [40, 24]");
        row("distilbert", R"({"vocab_size": 100})", "the tokenizer has");
        row("t5", R"({"d_model": "wide"})", "d_model");
        row("t5", R"({"quantization_config": {"bits": 4}})", "quantization_config");
    }
    void refusesAConfigThatItWouldMisread() {
        QFETCH(const QString, family);
        QFETCH(const QString, changes);
        QFETCH(const QString, complaint);
        const Scratch scratch;
        const auto folder = scratch.copyModel(family.toStdString());
        Scratch::patchJson(folder / "config.json", changes.toStdString());
        VERIFY_CONTAINS(refusalToOpen(folder), complaint);
    }

    void namesAnyFileThatIsMissingOrTruncated() {
        for (const auto& [family, name] : {std::pair{"bert", "model-00002-of-00002.safetensors"},
                                           {"t5", "config.json"},
                                           {"t5", "model.safetensors"},
                                           {"marian", "target.spm"},
                                           {"marian", "vocab.json"}}) {
            const Scratch scratch;
            const auto file = scratch.copyModel(family) / name;
            for (const std::uintmax_t size : {fs::file_size(file) - 3, std::uintmax_t{20}, std::uintmax_t{0}}) {
                fs::resize_file(file, size);
                VERIFY_CONTAINS(refusalToOpen(file.parent_path()), name);
            }
            fs::remove(file);
            VERIFY_CONTAINS(refusalToOpen(file.parent_path()), name);
        }
    }

    void explainsWhatIsNotACheckpoint() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("distilbert");
        VERIFY_CONTAINS(refusalToOpen(scratch.path("nowhere")), "There is no folder");
        scratch.write("distilbert/model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
        VERIFY_CONTAINS(refusalToOpen(folder), "git lfs pull");
        fs::remove(folder / "vocab.txt");
        VERIFY_CONTAINS(refusalToOpen(folder), "no tokenizer");
    }

    void readsTensorFlowsNamesForNorms() {
        const Scratch scratch;
        Fixture fixture("distilbert");
        fixture.request.model = scratch.copyModel("distilbert");
        const auto file = scratch.path("distilbert/model.safetensors");
        // The space keeps the header's length.
        const auto renamed = replaceAll(readFile(file), R"(LayerNorm.weight")", R"(LayerNorm.gamma" )");
        writeFileAtomically(file, replaceAll(renamed, "LayerNorm.bias", "LayerNorm.beta"));
        QVERIFY(TensorStore(file.parent_path()).tensors().contains("distilbert.embeddings.LayerNorm.gamma"));
        BlockingSession session;
        QCOMPARE(session.evaluate(session.open(fixture.request), "").outputs,
                 texts(fixture.expected["dense"]["outputs"]));
    }

    void keepsShardsInsideTheFolder() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("bert");
        Scratch::patchJson(folder / TensorStore::indexFileName, R"({"weight_map": {"x": "../other.safetensors"}})");
        VERIFY_CONTAINS(refusalToOpen(folder), "in the same folder");
    }

    void failsRatherThanScoreWeightsThatAreNotFinite() {
        const Scratch scratch;
        Fixture fixture("t5");
        fixture.request.model = scratch.copyModel("t5");
        const auto tensor =
            TensorStore(fixture.request.model).tensors().at("encoder.block.1.layer.0.SelfAttention.k.weight");
        writeFileAtomically(tensor.file, readFile(tensor.file).replace(tensor.offset, 4, 4, '\xFF'));
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, session.evaluate(workspace, ""));
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, session.score(workspace, ScoreKind::Confidence, ""));
    }

    void listsGenerationSettingsThatItIgnores() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("t5");
        Scratch::patchJson(folder / "generation_config.json", R"({"repetition_penalty": 1.3})");
        VERIFY_CONTAINS(infoOf(BlockingSession().open({folder})).notes.at(0).c_str(), "repetition_penalty = 1.3");
    }
};

static const bool isRegistered = registerSuite<CheckpointTest>();

} // namespace headscope::test

#include "checkpointtest.moc"
