#include "engine/core/strings.h"
#include "engine/weights/tensorstore.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

using namespace std::string_literals;

constexpr auto torchName = "pytorch_model.bin";
constexpr auto lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n";

/// What tests/reference/generate_weight_files.py wrote.
fs::path generated(const std::string& name) {
    return fixtureFolder().parent_path() / "weights" / name;
}

std::string bytesOf(const StoredTensor& tensor) {
    std::string bytes(tensor.bytes, '?');
    tensor.read(bytes.data());
    return bytes;
}

void verifyEqual(const TensorStore& actual, const TensorStore& expected) {
    QCOMPARE(actual.tensors().size(), expected.tensors().size());
    for (const auto& [name, twin] : expected.tensors()) {
        const auto& tensor = actual.tensors().at(name);
        QCOMPARE(tensor.type, twin.type);
        QCOMPARE(tensor.shape, twin.shape);
        QVERIFY2(bytesOf(tensor) == bytesOf(twin), name.c_str());
    }
}

/// JSON reads better in a test with single quotes.
std::string json(const std::string& text) {
    return replaceAll(text, "'", "\"");
}

std::string safetensors(const std::string& header, std::size_t dataBytes) {
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + json(header) +
           std::string(dataBytes, '\1');
}

std::string entry(const char* name, const char* shape, int start, int end, const char* type = "F32") {
    return concat("'", name, "': {'dtype': '", type, "', 'shape': ", shape, ", 'data_offsets': [", start, ", ", end,
                  "]}");
}

QString refusalToIndex(const std::string& name, const std::string& contents) {
    const Scratch scratch;
    scratch.write(name, contents);
    return refusalOf([&] { return TensorStore(scratch.path()); });
}

QString refusalToParse(const std::string& text) {
    return refusalOf([&] { Config::parse(text, "config.json"); });
}

} // namespace

class WeightFilesTest : public QObject {
    Q_OBJECT

private slots:
    void readsWhatTorchSaved_data() {
        QTest::addColumn<QString>("name");
        for (const QString layout : {"zip", "legacy"})
            for (const char* variant : {"protocol2", "protocol3", "protocol4", "protocol5", "wrapped", "cuda"})
                QTest::addRow("%s-%s", qPrintable(layout), variant) << layout + '-' + variant;
        QTest::newRow("zip64") << "zip64";
    }
    void readsWhatTorchSaved() {
        QFETCH(const QString, name);
        const Scratch scratch;
        fs::copy(generated("awkward/" + name.toStdString() + ".bin"), scratch.path(torchName));
        const TensorStore store(scratch.path());
        verifyEqual(store, TensorStore(generated("awkward")));
        QCOMPARE(store.tensors().at("tied").offset, store.tensors().at("matrix").offset);
    }

    void readsAnyPartOfAStridedTensor() {
        const Scratch scratch;
        fs::copy(generated("awkward/zip-protocol2.bin"), scratch.path("adapter_model.bin"));
        const TensorStore store(scratch.path(), TensorStore::Content::Adapter);
        const TensorStore twin(generated("awkward"));
        for (const char* name : {"rows", "columns", "transposed", "permuted", "expanded"}) {
            const auto whole = bytesOf(twin.tensors().at(name));
            for (std::size_t first = 0; first < whole.size(); ++first) {
                for (std::size_t count = 1; first + count <= whole.size(); count += 7) {
                    std::string part(count + 2, '?');
                    store.tensors().at(name).read(part.data() + 1, first, count);
                    QVERIFY2(part == '?' + whole.substr(first, count) + '?', name);
                }
            }
        }
    }

    void evaluatesAModelInTorchFilesAsItsSafetensorsTwin() {
        for (const char* twin : {"distilbert-legacy", "distilbert-sharded"}) {
            const Scratch scratch;
            Fixture fixture("distilbert");
            const auto folder = scratch.copyModel("distilbert");
            fs::copy(generated(twin), folder);
            QCOMPARE(TensorStore(folder).fileNames(), std::vector{"model.safetensors"s});
            fs::remove(folder / "model.safetensors");
            verifyEqual(TensorStore(folder), TensorStore(fixture.request.model));
            fixture.request.model = folder;
            BlockingSession session;
            QCOMPARE(session.evaluate(session.open(fixture.request), "").outputs,
                     texts(fixture.expected["dense"]["outputs"]));
        }
    }

    void refusesTorchFilesThatAreMoreThanTensors() {
        for (const auto& [name, complaint] : {std::pair{"zip-module", "torch.nn.modules.linear.Linear"},
                                              {"legacy-module", "torch.nn.modules.linear.Linear"},
                                              {"function", "builtins.print"},
                                              {"list", "no dictionary of tensors"},
                                              {"negated", "negated"},
                                              {"compressed", "compressed"}})
            VERIFY_CONTAINS(refusalToIndex(torchName, readFile(generated(concat("refused/", name, ".bin")))),
                            complaint);
    }

    void distrustsWhatATorchFileDeclares() {
        const auto refusalWith = [](const char* layout, const std::string& from, const std::string& to) {
            const auto contents = readFile(generated(concat("awkward/", layout, "-protocol2.bin")));
            return refusalToIndex(torchName, replaceAll(contents, from, to));
        };
        for (const char* layout : {"zip", "legacy"}) {
            // K is a one-byte integer, and \x86 makes a pair: the shape (5, 7), the strides (7, 1), 35 elements.
            VERIFY_CONTAINS(refusalWith(layout, "K\5K\7\x86", "K\6K\7\x86"), "matrix reaches beyond its storage");
            VERIFY_CONTAINS(refusalWith(layout, "K\7K\1\x86", "K\7K\2\x86"), "matrix reaches beyond its storage");
            VERIFY_CONTAINS(refusalWith(layout, "QK\0K\5K\7"s, "QK\1K\5K\7"), "matrix reaches beyond its storage");
            VERIFY_CONTAINS(refusalWith(layout, "K\x23", "K\x24"), "wrong size");
            VERIFY_CONTAINS(refusalWith(layout, "scalar", "matrix"), "repeats the tensor matrix");
        }
        VERIFY_CONTAINS(refusalWith("zip", "little", "big   "), "little-endian");
    }

    void namesAFileThatIsCutShortOrAPointer() {
        for (const auto& [source, name] : {std::pair{"awkward/zip-protocol2.bin", torchName},
                                           {"awkward/legacy-protocol2.bin", torchName},
                                           {"awkward/model.safetensors", "model.safetensors"}}) {
            const auto contents = readFile(generated(source));
            for (const auto size : {std::size_t{0}, std::size_t{5}, contents.size() / 2, contents.size() - 1})
                VERIFY_CONTAINS(refusalToIndex(name, contents.substr(0, size)), name + QString(" is truncated"));
        }
        for (const auto& name : TensorStore::entryNames({}, TensorStore::Content::Model))
            VERIFY_CONTAINS(refusalToIndex(name, lfsPointer), "git lfs pull");
    }

    void readsScalarsAndEmptyTensorsFromUnalignedSafetensors() {
        const Scratch scratch;
        const auto entries = join({entry("empty", "[0, 3]", 4, 4), entry("odd", "[1]", 4, 5, "U8"),
                                   entry("scalar", "[]", 0, 4), "'__metadata__': null"},
                                  ",");
        scratch.write("model.safetensors", safetensors('{' + entries + "}  ", 5));
        const TensorStore store(scratch.path());
        QCOMPARE(bytesOf(store.tensors().at("scalar")), "\1\1\1\1");
        QCOMPARE(store.tensors().at("empty").elementCount(), 0);
    }

    void refusesSafetensorsThatContradictThemselves() {
        const auto refusalFor = [](const std::vector<std::string>& entries, std::size_t dataBytes) {
            return refusalToIndex("model.safetensors", safetensors('{' + join(entries, ",") + '}', dataBytes));
        };
        const auto first = entry("a", "[2]", 0, 8);
        VERIFY_CONTAINS(refusalFor({first, first}, 8), "repeats the key a");
        VERIFY_CONTAINS(refusalFor({first, entry("b", "[2]", 4, 12)}, 12), "b overlaps");
        VERIFY_CONTAINS(refusalFor({first, entry("b", "[1]", 12, 16)}, 16), "b follows a hole");
        VERIFY_CONTAINS(refusalFor({first}, 9), "after its last tensor");
        VERIFY_CONTAINS(refusalFor({first, "'__metadata__': {'step': 3}"}, 8), "should be text");
        VERIFY_CONTAINS(refusalFor({entry("a", "[2]", 0, 8, "F16")}, 8), "type and shape");
        VERIFY_CONTAINS(refusalFor({entry("a", "[2]", 0, 1, "F4")}, 1), "F4");
        VERIFY_CONTAINS(refusalFor({entry("a", "[-2, -1]", 0, 8)}, 8), "impossible");
        VERIFY_CONTAINS(refusalFor({entry("a", "[4611686018427387904]", 0, 0)}, 0), "impossible");
        VERIFY_CONTAINS(refusalToIndex("model.safetensors", "\1\xE1\xF5\5\0\0\0\0{}"s), "100 MB");
    }

    void readsJsonAsPythonWritesIt() {
        const auto config = Config::parse(
            json(
                "\xEF\xBB\xBF{'a': NaN, 'b': [-Infinity, Infinity], 'c': 'NaN \\' [', 'd': {'__float__': 'Infinity'}}"),
            "");
        constexpr auto infinity = std::numeric_limits<double>::infinity();
        QCOMPARE(numbers(config["b"]), (std::vector{-infinity, infinity}));
        QCOMPARE(config["c"].text(), json("NaN ' ["));
        QCOMPARE(config["d"].number(), infinity);
        VERIFY_CONTAINS(refusalOf([&] { config["a"].number(); }), "should be a number");
    }

    void refusesJsonBeyondItsLimits() {
        VERIFY_CONTAINS(refusalToParse(std::string(1'000'000, '[')), "100 levels");
        QVERIFY(Config::parse(std::string(100, '[') + std::string(100, ']'), "").isList());
        VERIFY_CONTAINS(refusalToParse("[1e999]"), "too large");
        VERIFY_CONTAINS(refusalToParse(json("[1,\n'\xC3']")), "not valid JSON (line 2)");
        VERIFY_CONTAINS(refusalToParse("\xFF\xFE{"), "UTF-16");
        VERIFY_CONTAINS(refusalOf([] { Config::parse("18446744073709551615", "").integer(); }), "whole number");
        const Scratch scratch;
        const auto file = scratch.write("tokenizer.json", "{}");
        fs::resize_file(file, 40'000'000'000);
        VERIFY_CONTAINS(refusalOf([&] { Config::read(file); }), "may have 100 MB");
    }
};

REGISTER_SUITE(WeightFilesTest);

} // namespace headscope::test

#include "weightfilestest.moc"
