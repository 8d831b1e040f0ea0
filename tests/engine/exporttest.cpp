#include "engine/core/strings.h"
#include "engine/weights/tensorstore.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

namespace headscope::test {

namespace {

/// Each tensor's name, file, type and size, and each other file but the card whole.
std::set<std::string> contentsOf(const fs::path& folder) {
    std::set<std::string> contents;
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors())
        contents.insert(concat(name, tensor.file.filename(), tensor.type, tensor.bytes));
    for (const auto& file : fs::directory_iterator(folder))
        if (const auto name = file.path().filename().string();
            name != "README.md" && std::ranges::count(store.fileNames(), name) == 0)
            contents.insert(name + readFile(file));
    return contents;
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void reloadsAsTheMaskedModel_data() { Fixture::addFamiliesAndAdapters(); }
    void reloadsAsTheMaskedModel() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        const Scratch scratch;
        BlockingSession session;
        const auto original = session.open(fixture.request);
        const auto off = fixture.expected["masked"]["off"].text();
        const auto report = session.exportTo(original, off, scratch.path("new/pruned/"));
        QCOMPARE(report.folder, scratch.path("new/pruned"));
        QCOMPARE(report.parameters, infoOf(original).parameters);
        if (!family.endsWith("lora")) {
            QCOMPARE(contentsOf(report.folder), contentsOf(fixture.request.model));
        }

        fixture.request.model = report.folder;
        const auto reopened = session.open(fixture.request);
        QCOMPARE(firstLogits(reopened, {}), firstLogits(original, maskOf(original, off)));
        QCOMPARE(session.evaluate(reopened, "", fixture.decoding).outputs,
                 texts(fixture.expected["masked"]["outputs"]));
        VERIFY_CONTAINS(join(infoOf(reopened).notes, " ").c_str(), off.c_str());
    }

    void overwritesNothing() {
        const Scratch scratch;
        BlockingSession session;
        const auto source = scratch.copyModel("distilbert");
        const auto workspace = session.open({source});
        for (const auto& target : {source, scratch.write("file", "precious")})
            VERIFY_CONTAINS(refusalOf([&] { session.exportTo(workspace, "enc.0.0", target); }), "already exists");
        QCOMPARE(readFile(scratch.path("file")), "precious");
        QCOMPARE(readFile(source / "model.safetensors"), readFile(fixtureFolder() / "distilbert/model.safetensors"));
    }

    void discardsAnExportThatFailsItsCheck() {
        const Scratch scratch, target;
        BlockingSession session;
        const auto source = scratch.copyModel("distilbert");
        const auto workspace = session.open({source});
        Scratch::patchJson(source / "config.json", R"({"activation": "relu"})");
        VERIFY_CONTAINS(refusalOf([&] { session.exportTo(workspace, "enc.0.0", target.path("pruned")); }), "discarded");
        QVERIFY(fs::is_empty(target.path()));
    }

    void leavesNothingWhenCancelled() {
        const Scratch target;
        BlockingSession session;
        std::atomic<bool> isWriting = false, isCancelled = false, hasEnded = false;
        Ending ending;
        Listener<ExportReport> listener;
        listener.progress = [&](const Progress&) {
            isWriting = true;
            isCancelled.wait(false);
        };
        listener.ended = [&](const Ending& how) {
            ending = how;
            hasEnded = true;
        };
        const auto request = session.session.exportCheckpoint(session.open(Fixture("bert").request),
                                                              {{}, target.path("pruned")}, listener);
        waitFor(isWriting);
        const bool wasStaged = !fs::is_empty(target.path()) && !fs::exists(target.path("pruned"));
        request.cancel();
        isCancelled = true;
        isCancelled.notify_all();
        waitFor(hasEnded);
        QVERIFY(wasStaged);
        QCOMPARE(ending.status, Ending::Status::Cancelled);
        QVERIFY(fs::is_empty(target.path()));
    }
};

REGISTER_SUITE(ExportTest);

} // namespace headscope::test

#include "exporttest.moc"
