#include "engine/core/training.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {

/// Matrix products in bf16 and fp16. A CPU without them emulates them.
class PrecisionTest : public QObject {
    Q_OBJECT

    WorkspaceHandle open(const QString& family, Precision precision) {
        auto request = Fixture(family).request;
        request.precision = precision;
        return m_session.open(request);
    }
    Estimate loss(const WorkspaceHandle& workspace, const std::string& off) {
        const EvaluationRequest request{maskOf(workspace, off), {Metric::Loss}};
        return m_session.collect<Evaluation>(&Session::evaluate, workspace, request).back().estimates.front();
    }

    BlockingSession m_session;

private slots:
    void comesCloseToFp32AndHasItsOwnBaseline_data() { Fixture::addOneOfEachShape(); }
    void comesCloseToFp32AndHasItsOwnBaseline() {
        QFETCH(const QString, family);
        const auto off = Fixture(family).heads("enc.1.0");
        const auto exactly = open(family, Precision::Fp32);
        const auto exact = loss(exactly, off);
        for (const auto& [precision, tolerance] : {std::pair(Precision::Bf16, 0.03), {Precision::Fp16, 0.004}}) {
            const auto workspace = open(family, precision);
            const auto rounded = loss(workspace, off);
            VERIFY_CLOSE(rounded.value, exact.value, tolerance * exact.value);
            QVERIFY(rounded.baseline != exact.baseline);
            QCOMPARE(rounded.baseline, loss(workspace, "").value);
            // No note but this one: tied tables have stayed tied.
            QCOMPARE(infoOf(workspace).notes.size(), infoOf(exactly).notes.size() + 1);
            VERIFY_CONTAINS(infoOf(workspace).notes.back().c_str(), std::string(precisionName(precision)).c_str());
        }
    }

    void anExportHoldsTheUnroundedWeights() {
        for (const auto format : {ExportFormat::Compatible, ExportFormat::Compact}) {
            const Scratch scratch;
            for (const auto precision : {Precision::Fp32, Precision::Bf16}) {
                const auto workspace = open("t5", precision);
                const auto folder = scratch.path(std::string(precisionName(precision)));
                m_session.collect<ExportReport>(&Session::exportCheckpoint, workspace,
                                                ExportRequest{maskOf(workspace, "enc.0.1,cross.1.*"), folder, format});
            }
            QVERIFY(readFile(scratch.path("bf16/model.safetensors")) ==
                    readFile(scratch.path("fp32/model.safetensors")));
            VERIFY_CONTAINS(readFile(scratch.path("bf16/README.md")).c_str(), "through them in bf16");
        }
    }

    void trainingAsksForFp32() {
        const Scratch scratch;
        const GatesRequest request{.training = {.folder = scratch.path("run")}, .target = {.heads = 2}};
        const auto workspace = open("bert", Precision::Bf16);
        VERIFY_CONTAINS(refusalOf([&] { m_session.collect<GatesUpdate>(&Session::trainGates, workspace, request); }),
                        "Open it in fp32");
    }

    void theCommandLineNamesThePrecisionAndTheDevice() {
        const auto answer = run("eval --model bert --data bert.tsv --precision bf16 --device cpu --cache 5 --json");
        QCOMPARE(answer.json()["precision"].text(), "bf16");
        QCOMPARE(answer.json()["device"].text(), "cpu");
        VERIFY_CONTAINS(answer.errors, "Matrix products are in bf16");
        VERIFY_CONTAINS(run("eval --model bert --data bert.tsv --cache 1GB").errors, "whole number of megabytes");
    }
};

REGISTER_SUITE(PrecisionTest);

} // namespace headscope::test

#include "precisiontest.moc"
