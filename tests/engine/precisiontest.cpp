#include "engine/analyses/gates/gatelevels.h"
#include "engine/analyses/gates/gatesjob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {

/// Matrix products in bf16, fp16 and int8. A CPU without the first two emulates them.
class PrecisionTest : public QObject {
    Q_OBJECT

    WorkspaceHandle open(const QString& family, Precision precision) {
        auto request = Fixture(family).request;
        request.precision = precision;
        return m_session.open(request);
    }
    Estimate loss(const WorkspaceHandle& workspace, const std::string& off) {
        const EvaluationRequest request{maskOf(workspace, off), {Metric::Loss}};
        return m_session.collect<Evaluation>(createEvaluationJob, workspace, request).back().estimates.front();
    }

    BlockingSession m_session;

private slots:
    void comesCloseToFp32AndHasItsOwnBaseline_data() { Fixture::addOneOfEachShape(); }
    void comesCloseToFp32AndHasItsOwnBaseline() {
        QFETCH(const QString, family);
        const auto off = Fixture(family).heads("enc.1.0");
        const auto exactly = open(family, Precision::Fp32);
        const auto exact = loss(exactly, off);
        for (const auto& [precision, tolerance] :
             {std::pair(Precision::Bf16, 0.03), {Precision::Fp16, 0.004}, {Precision::Int8, 0.03}}) {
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
            for (const auto precision : {Precision::Fp32, Precision::Bf16, Precision::Int8}) {
                const auto workspace = open("t5", precision);
                const auto folder = scratch.path(std::string(precisionName(precision)));
                m_session.collect<ExportReport>(&Session::exportCheckpoint, workspace,
                                                ExportRequest{maskOf(workspace, "enc.0.1,cross.1.*"), folder, format});
            }
            QVERIFY(readFile(scratch.path("bf16/model.safetensors")) ==
                    readFile(scratch.path("fp32/model.safetensors")));
            QVERIFY(readFile(scratch.path("int8/model.safetensors")) ==
                    readFile(scratch.path("fp32/model.safetensors")));
            VERIFY_CONTAINS(readFile(scratch.path("bf16/README.md")).c_str(), "through them in bf16");
        }
    }

    void scoresOfAModelInInt8AreThoseOfFp32_data() { Fixture::addOneOfEachShape(); }
    void scoresOfAModelInInt8AreThoseOfFp32() {
        QFETCH(const QString, family);
        const auto exact = open(family, Precision::Fp32), fast = open(family, Precision::Int8);
        for (const auto kind : allScoreKinds)
            QCOMPARE(m_session.score(fast, kind, "").raw.values(), m_session.score(exact, kind, "").raw.values());
    }

    void aClickInInt8EqualsAColdPass() {
        for (const char* family : {"t5", "bert"}) {
            Fixture fixture(family);
            fixture.request.precision = Precision::Int8;
            BlockingSession window(Pace::Interactive);
            const auto clicked = window.open(fixture.request);
            window.evaluate(clicked, "", fixture.decoding);
            const auto click = window.evaluate(clicked, "enc.1.0", fixture.decoding);
            fixture.request.cacheBytes = 0;
            const auto cold = m_session.evaluate(m_session.open(fixture.request), "enc.1.0", fixture.decoding);
            QCOMPARE(click.outputs, cold.outputs);
            VERIFY_CLOSE(click.estimates.back().value, cold.estimates.back().value, 1e-4);
        }
    }

    void refittedWeightsAreFittedExactlyAndThenRounded() {
        const Scratch scratch;
        for (const char* precision : {"fp32", "int8"})
            QCOMPARE(run(QString("prune --model distilbert --data distilbert.tsv --metrics loss --remove 20% "
                                 "--precision %1 --out %2")
                             .arg(precision, scratch.path(precision).c_str()))
                         .status,
                     0);
        QVERIFY(readFile(scratch.path("int8/model.safetensors")) == readFile(scratch.path("fp32/model.safetensors")));
        VERIFY_CONTAINS(readFile(scratch.path("int8/README.md")).c_str(), "matrix products in int8");
    }

    void aStudyKeepsItsPrecision() {
        const Scratch scratch;
        const QString command =
            QString("eval --model bert --data bert.tsv --study ") + scratch.path("a.headscope").c_str();
        QCOMPARE(run(command + " --precision int8").status, 0);
        QCOMPARE(run(command + " --precision int8 --off enc.0.0").status, 0);
        VERIFY_CONTAINS(run(command).errors, "another --precision");
    }

    void theCpusDefaultIsFp32WhateverIsStored() {
        QCOMPARE(run("eval --model llama --data llama.tsv --device cpu --json").json()["precision"].text(), "fp32");
        VERIFY_CONTAINS(run("eval --model llama --data llama.tsv --device cuda --precision int8").errors, "CPU only");
    }

    void trainingAsksForFp32() {
        const Scratch scratch;
        const GatesRequest request{.training = {.folder = scratch.path("run")}, .target = {.heads = 2}};
        const auto workspace = open("bert", Precision::Bf16);
        VERIFY_CONTAINS(refusalOf([&] { m_session.collect<GatesUpdate>(createGatesJob, workspace, request); }),
                        "Open it in fp32");
    }

    void theCommandLineNamesThePrecisionAndTheDevice() {
        const auto answer = run("eval --model bert --data bert.tsv --precision bf16 --device cpu --cache 5 --json");
        QCOMPARE(answer.json()["precision"].text(), "bf16");
        QCOMPARE(answer.json()["device"].text(), "cpu");
        VERIFY_CONTAINS(answer.errors, "Matrix products are in bf16");
        VERIFY_CONTAINS(run("eval --model bert --data bert.tsv --cache 1GB").errors,
                        "--cache, in megabytes, takes a whole number");
    }
};

REGISTER_SUITE(PrecisionTest);

} // namespace headscope::test

#include "precisiontest.moc"
