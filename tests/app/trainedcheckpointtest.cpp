#include "engine/core/strings.h"
#include "engine/weights/weightformats.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

/// A copy of a fixture with one weight file, whose tensors are renamed.
QString withRenamedTensors(const Scratch& scratch, const std::string& family,
                           const std::function<std::string(const std::string&)>& rename) {
    const auto folder = scratch.copyModel(family);
    std::vector<std::pair<std::string, StoredTensor>> entries;
    std::string bytes;
    for (const TensorStore store(folder); const auto& [name, tensor] : store.tensors()) {
        entries.emplace_back(rename(name), tensor);
        bytes.resize(bytes.size() + tensor.bytes);
        tensor.read(bytes.data() + bytes.size() - tensor.bytes);
    }
    writeFileAtomically(folder / TensorStore::singleFileName, safetensorsHeader(entries) + bytes);
    return folder.c_str();
}

Answer evaluated(const QString& model, const QString& data) {
    return run({"eval", "--model", model, "--data", data, "--metrics", "loss", "--json"});
}

double lossOfModel(const QString& model, const QString& data) {
    return evaluated(model, data).json()["metrics"]["loss"].number();
}

} // namespace

/// Checkpoints as training leaves them.
class TrainedCheckpointTest : public QObject {
    Q_OBJECT

private slots:
    void theyGiveTransformersLossAndExportAsItWouldSaveThem() {
        for (const auto& [name, loss, className] :
             {std::tuple{"no-model-prefix", 6.347737, "Gemma3TextModel"},
              {"orig-mod-prefix", 0.625325, "DistilBertForSequenceClassification"},
              {"stale-architectures", 1.121407, "BertForSequenceClassification"}}) {
            const Scratch scratch;
            const auto model = casePath(name) + "/model", data = casePath(name) + "/data.tsv";
            VERIFY_CLOSE(lossOfModel(model, data), loss, 1e-5);
            const auto out = scratch.path("out");
            QCOMPARE(run({"export", "--model", model, "--off", "*.0.0", "--out", out.c_str()}).status, 0);
            QCOMPARE(join(texts(Config::read(out / "config.json")["architectures"]), ""), className);
            QCOMPARE(readFile(out / TensorStore::singleFileName).find("_orig_mod"), std::string::npos);
        }
    }

    void everyWrapperComesOff() {
        for (const auto* family : {"distilbert", "llama", "t5-gated"}) {
            const auto data = QString(family) + ".tsv";
            for (const std::string wrapper : {"module.", "model.", "model._orig_mod.", "module.net."}) {
                const Scratch scratch;
                QCOMPARE(lossOfModel(withRenamedTensors(scratch, family,
                                                        [&](const std::string& name) { return wrapper + name; }),
                                     data),
                         lossOfModel(family, data));
            }
        }
        const Scratch scratch;
        const auto inner = [](const std::string& name) {
            return replaceAll(name, ".self_attn", "._checkpoint_wrapped_module._orig_mod.self_attn");
        };
        QCOMPARE(lossOfModel(withRenamedTensors(scratch, "llama", inner), "llama.tsv"),
                 lossOfModel("llama", "llama.tsv"));
    }

    void gemmasTextModelHasEitherOfItsNames() {
        const Scratch scratch;
        const auto other = [](const std::string& name) {
            return name.starts_with("language_model.")
                       ? replaceAll(name, "language_model.model.", "model.language_model.")
                       : replaceAll(name, "model.language_model.", "language_model.model.");
        };
        QCOMPARE(lossOfModel(withRenamedTensors(scratch, "gemma3-vision", other), "gemma3-vision.tsv"),
                 lossOfModel("gemma3-vision", "gemma3-vision.tsv"));
    }

    void theWeightsOverruleTheBaseModelsConfig() {
        for (const auto& [family, changes] :
             {std::pair{"xlm-roberta",
                        R"({"architectures": ["XLMRobertaForMaskedLM"], "id2label": null, "label2id": null})"},
              {"deberta", R"({"architectures": ["DebertaV2Model"], "id2label": null, "label2id": null})"},
              {"llama-classifier", R"({"architectures": ["LlamaForCausalLM"]})"},
              {"llama", R"({"vocab_size": 400})"}}) {
            const Scratch scratch;
            const auto folder = scratch.copyModel(family);
            Scratch::patchJson(folder / "config.json", changes);
            const auto data = QString(family) + ".tsv";
            QCOMPARE(lossOfModel(folder.c_str(), data), lossOfModel(family, data));
            VERIFY_CONTAINS(evaluated(folder.c_str(), data).errors, "config.json");
        }
    }

    void whatLacksItsOutputOrCannotBeCutIsRefusedWithTheCause() {
        for (const auto& [family, changes, cause] :
             {std::tuple{"llama", R"({"architectures": ["LlamaModel"]})", "without its output layer"},
              {"electra", R"({"architectures": ["ElectraForPreTraining"]})", "a discriminator"},
              {"deberta", R"({"conv_kernel_size": 3})", "Open a v3 model"}}) {
            const Scratch scratch;
            const auto folder = scratch.copyModel(family);
            Scratch::patchJson(folder / "config.json", changes);
            VERIFY_CONTAINS(evaluated(folder.c_str(), "llama.tsv").errors, cause);
        }
        const Scratch scratch;
        VERIFY_CONTAINS(run({"export", "--model", "olmo2", "--off", "dec.0.0", "--format", "compact", "--out",
                             scratch.path("out").c_str()})
                            .errors,
                        "span all heads");
    }
};

REGISTER_SUITE(TrainedCheckpointTest);

} // namespace headscope::test

#include "trainedcheckpointtest.moc"
