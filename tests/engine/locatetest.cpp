#include "engine/core/strings.h"
#include "engine/hub/checkpoint.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

/// Locating reads no weights and no vocabulary, so each of these files holds next to nothing.
fs::path makeFolder(const Scratch& scratch, const std::string& name, const std::string& files) {
    for (const auto& file : split(files, ' ')) {
        fs::create_directories((scratch.path(name) / file).parent_path());
        writeFileAtomically(scratch.path(name) / file, file == "config.json" ? R"({"model_type": "bert"})" : "{}");
    }
    return fs::canonical(scratch.path(name));
}

fs::path makeModel(const Scratch& scratch, const std::string& name) {
    return makeFolder(scratch, name, "config.json model.safetensors vocab.txt");
}

fs::path makeAdapter(const Scratch& scratch, const std::string& name, const std::string& base) {
    auto folder = makeFolder(scratch, name, "adapter_model.safetensors");
    writeFileAtomically(folder / "adapter_config.json", concat("{\"base_model_name_or_path\": ", fs::path(base), "}"));
    return folder;
}

Checkpoint locate(const fs::path& model, const ModelOptions& options = {}) {
    return locateCheckpoint({.model = model, .options = options});
}

QString refusalToLocate(const fs::path& model, const ModelOptions& options = {}) {
    return refusalOf([&] { locate(model, options); });
}

} // namespace

class LocateTest : public QObject {
    Q_OBJECT

private slots:
    void findsAnAdaptersBase() {
        const Scratch scratch;
        const auto base = makeModel(scratch, "base");
        const auto other = makeModel(scratch, "other");
        for (const auto& name : {base.string(), std::string("../base")}) {
            const auto adapter = makeAdapter(scratch, "lora", name);
            const auto checkpoint = locate(adapter);
            QCOMPARE(checkpoint.folder, base);
            QCOMPARE(checkpoint.tokenizer, base);
            QCOMPARE(checkpoint.adapter, adapter);
            QCOMPARE(locate(adapter, {.base = other}).folder, other);
        }
        QVERIFY(locate(base).adapter.empty());
    }

    void asksForABaseThatItCannotFind() {
        const Scratch scratch;
        const auto another = makeAdapter(scratch, "another", makeModel(scratch, "base"));
        for (const auto& base : {"", "/no/such/folder", "acme/uncached", ".", another.c_str()})
            VERIFY_CONTAINS(refusalToLocate(makeAdapter(scratch, "lora", base)), "--base");
    }

    void takesAWholeModelBesideAnAdapterAsItsBase() {
        const Scratch scratch;
        const auto base = makeModel(scratch, "base");
        const auto adapter = makeAdapter(scratch, "lora", base);
        makeFolder(scratch, "lora", "config.json");
        QCOMPARE(locate(adapter).folder, base);
        makeModel(scratch, "lora");
        QCOMPARE(locate(adapter).folder, adapter);
        QCOMPARE(locate(adapter).adapter, adapter);
        QCOMPARE(locate(adapter, {.base = base}).folder, base);
    }

    void refusesOptionsThatWouldHaveNoEffect() {
        const Scratch scratch;
        const auto model = makeModel(scratch, "model");
        VERIFY_CONTAINS(refusalToLocate(model, {.base = model}), "Leave out --base");
        VERIFY_CONTAINS(refusalToLocate(model, {.revision = "v2"}), "Leave out --revision");
    }

    void takesTheNearestTokenizer() {
        const Scratch scratch;
        const auto base = makeModel(scratch, "base");
        const auto adapter = makeAdapter(scratch, "run/checkpoint-20", base);
        makeFolder(scratch, "run/checkpoint-20", "training_args.bin optimizer.pt");
        QCOMPARE(locate(adapter).tokenizer, base);
        const auto run = makeFolder(scratch, "run", "tokenizer.json");
        QCOMPARE(locate(adapter).tokenizer, run);
        QCOMPARE(locate(adapter / "").tokenizer, run);
        makeFolder(scratch, "run/checkpoint-20", "sentencepiece.bpe.model");
        QCOMPARE(locate(adapter).tokenizer, adapter);
        const auto named = makeFolder(scratch, "words", "vocab.json merges.txt");
        QCOMPARE(locate(adapter, {.tokenizer = named}).tokenizer, named);
    }

    void asksForATokenizerThatItCannotFind() {
        const Scratch scratch;
        makeFolder(scratch, "run", "vocab.txt");
        const auto model = makeFolder(scratch, "run/unrelated", "config.json model.safetensors tokenizer_config.json");
        VERIFY_CONTAINS(refusalToLocate(model), "--tokenizer");
        VERIFY_CONTAINS(refusalToLocate(makeModel(scratch, "whole"), {.tokenizer = model}),
                        "unrelated has no tokenizer");
        const auto refuse = [](const Checkpoint&) { throw InputError("unsupported"); };
        QCOMPARE(refusalOf([&] { locateCheckpoint({.model = model, .vetConfig = refuse}); }), "unsupported");
    }

    void namesAVocabularyThatIsAGitLfsPointer() {
        const Scratch scratch;
        const auto model = makeFolder(scratch, "model", "config.json model.safetensors");
        writeFileAtomically(model / "source.spm", "version https://git-lfs.github.com/spec/v1\n");
        VERIFY_CONTAINS(refusalToLocate(model), "source.spm is a Git LFS pointer");
    }

    void listsEachFileFromItsOwnFolder() {
        const Scratch scratch;
        const auto base = scratch.copyModel("t5");
        const auto adapter = makeAdapter(scratch, "lora", base);
        fs::copy(base / "model.safetensors", adapter / "adapter_model.safetensors",
                 fs::copy_options::overwrite_existing);
        const auto words = makeFolder(scratch, "words", "generation_config.json merges.txt vocab.json");
        const Checkpoint checkpoint{base, words, adapter};
        QCOMPARE(checkpointFiles(checkpoint),
                 (std::vector{base / "generation_config.json", words / "merges.txt", words / "vocab.json",
                              base / "config.json", base / "model.safetensors", adapter / "adapter_config.json",
                              adapter / "adapter_model.safetensors"}));
        makeFolder(scratch, "lora", "generation_config.json");
        QCOMPARE(companionFiles(checkpoint).front(), adapter / "generation_config.json");
    }

    void refusesOtherToolkitsByName_data() {
        QTest::addColumn<QString>("files");
        QTest::addColumn<QString>("name");
        const auto row = [](const char* files, const char* name) { QTest::newRow(files) << files << name; };
        row("tiny.Q4_K_M.GGUF", "GGUF");
        row("tiny.gguf config.json", "GGUF");
        row("model.npz decoder.yml source.spm", "native Marian");
        row("model.pt dict.de.txt dict.en.txt", "fairseq");
        row("model.bin config.json shared_vocabulary.json", "CTranslate2");
        row("onnx/model.onnx config.json vocab.txt", "ONNX");
        row("tf_model.h5 config.json vocab.txt", "from_tf=True");
        row("flax_model.msgpack config.json vocab.txt", "from_flax=True");
    }
    void refusesOtherToolkitsByName() {
        QFETCH(const QString, files);
        QFETCH(const QString, name);
        const Scratch scratch;
        const auto folder = makeFolder(scratch, "model", files.toStdString());
        VERIFY_CONTAINS(refusalToLocate(folder), name);
        VERIFY_CONTAINS(refusalToLocate(folder / files.section(' ', 0, 0).toStdString()), name);
        makeModel(scratch, "model");
        QCOMPARE(locate(folder).folder, folder);
    }

    void namesATrainersLatestCheckpoint() {
        const Scratch scratch;
        const auto run = makeFolder(scratch, "run", "checkpoint-900/config.json checkpoint-1000/config.json runs/log");
        VERIFY_CONTAINS(refusalToLocate(run), "the latest is " + QString((run / "checkpoint-1000").c_str()));
    }

    void takesAFileForItsFolderOnlyIfItWouldBeRead() {
        const Scratch scratch;
        const auto folder = makeModel(scratch, "model");
        makeFolder(scratch, "model", "epoch2.safetensors");
        QCOMPARE(locate(folder / "config.json").folder, folder);
        QCOMPARE(locate(folder / "model.safetensors").folder, folder);
        VERIFY_CONTAINS(refusalToLocate(folder / "epoch2.safetensors"), "is a file");
    }
};

REGISTER_SUITE(LocateTest);

} // namespace headscope::test

#include "locatetest.moc"
