#include "engine/core/strings.h"
#include "engine/model/families/families.h"
#include "engine/weights/tensorstore.h"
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
        row("bert", R"({"model_type": "mamba"})", "bert, distilbert, roberta");
        row("gpt2", R"({"architectures": ["GPT2ForTokenClassification"]})", "a tagger");
        row("bert", R"({"architectures": ["BertForQuestionAnswering"]})", "question answering");
        row("bert", R"({"architectures": ["BertLMHeadModel"]})", "sequence classification");
        row("t5", R"({"architectures": ["T5ForSequenceClassification"]})", "for translation");
        row("llama", R"({"model_type": "mixtral", "num_local_experts": 8})", "mixture-of-experts");
        row("llama", R"({"rope_parameters": {"rope_type": "spiral"}})", "spiral");
        row("llama", R"({"partial_rotary_factor": 0.5})", "partial_rotary_factor");
        row("llama", R"({"num_key_value_heads": 3})", "num_key_value_heads");
        row("llama", R"({"pruned_heads": {"0": [1]}})", "pruned_heads");
        row("llama", R"({"num_hidden_layers": 1000000000})", "at most");
        row("llama", R"({"intermediate_size": 1000000000})", "has the shape");
        row("qwen2", R"({"is_causal": false})", "is_causal");
        row("qwen3", R"({"attention_bias": true})", "q_proj.bias");
        row("qwen2", R"({"model_type": "llama"})", "has a tensor");
        row("gemma3", R"({"use_bidirectional_attention": true})", "use_bidirectional_attention");
        row("gpt2", R"({"tie_word_embeddings": false})", "lacks the tensor lm_head");
        row("bert", R"({"problem_type": "regression"})", "a regression with several outputs");
        row("bert", R"({"pruned_heads": {"3": [1]}})", "does not have");
        row("bert", R"({"position_embedding_type": "relative_key"})", "relative_key");
        row("bert", R"({"hidden_act": "mish"})", "hidden_act");
        row("bert", R"({"problem_type": "multi_label_classification"})", "multi-label");
        row("bert", R"({"id2label": {"1": null, "2": null}})", "has the shape [3, 24]");
        row("bert", R"({"num_hidden_layers": 4})", "lacks the tensor bert.encoder.layer.3");
        row("bert", R"({"num_hidden_layers": 2})", "has a tensor, bert.encoder.layer.2");
        row("bert", R"({"num_attention_heads": 5})", "should divide");
        row("bert", R"({"pruned_heads": {"0": [2]}})", "has the shape [24, 24]");
        row("distilbert", R"({"hidden_dim": 41})", "has the shape [24, 40]");
        row("t5", R"({"vocab_size": 100})", "the tokenizer has");
        row("t5", R"({"d_model": "wide"})", "d_model");
        row("t5", R"({"quantization_config": {"bits": 4}})", "quantised");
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

    void takesNullForAsManyKeyValueHeadsAsHeads() {
        for (const char* family : {"qwen2", "qwen3", "mistral"}) {
            const Scratch scratch;
            const auto folder = scratch.copyModel(family);
            Scratch::patchJson(folder / "config.json", R"({"num_key_value_heads": "none"})");
            writeFileAtomically(folder / "config.json",
                                replaceAll(readFile(folder / "config.json"), "\"none\"", "null"));
            const auto decoder = describeCheckpoint(locateCheckpoint({folder})).decoder;
            QCOMPARE(decoder.keyValueHeads.value_or(decoder.heads), decoder.heads);
        }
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
        fs::remove(folder / "vocab.txt");
        VERIFY_CONTAINS(refusalToOpen(folder), "no tokenizer");
        scratch.write("distilbert/model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
        VERIFY_CONTAINS(refusalToOpen(folder), "git lfs pull");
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

REGISTER_SUITE(CheckpointTest);

} // namespace headscope::test

#include "checkpointtest.moc"
