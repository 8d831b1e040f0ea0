#include "tests/support/cli.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace headscope::test {
namespace {

/// Two ranks on this machine, which talk through shared memory.
Answer runRanks(const QStringList& first, const QStringList& second) {
    const auto launch = QString("--allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader").split(' ');
    const QStringList rank{"-n", "1", program()};
    return runProgram(MPI_LAUNCHER, launch + rank + first + QStringList{":"} + rank + second);
}

Config onTwoRanks(const QStringList& arguments) {
    const auto answer = runRanks(arguments, arguments);
    if (answer.status != 0)
        throw std::runtime_error(answer.errors.toStdString());
    return answer.json();
}

QStringList commandOn(const QString& family, const QString& command) {
    return QString("%1 --model %2 --data %2.tsv --threads 1 --json").arg(command, family).split(' ');
}

/// Infinite if anything but numbers differs. Timings and paths are left out.
double largestDifference(const QJsonValue& first, const QJsonValue& second) {
    if (first.isDouble() && second.isDouble())
        return std::abs(first.toDouble() - second.toDouble()) / std::max(1.0, std::abs(second.toDouble()));
    double largest = 0;
    if (first.isArray() && first.toArray().size() == second.toArray().size()) {
        for (qsizetype index = 0; index < first.toArray().size(); ++index)
            largest = std::max(largest, largestDifference(first[index], second[index]));
    } else if (first.isObject() && first.toObject().keys() == second.toObject().keys()) {
        for (const auto& key : first.toObject().keys())
            if (!key.contains("second") && key != "model" && key != "export")
                largest = std::max(largest, largestDifference(first[key], second[key]));
    } else if (first != second) {
        largest = HUGE_VAL;
    }
    return largest;
}

double differenceOfRanks(const QStringList& arguments, const Scratch* folders = nullptr) {
    const auto named = [&](const char* name) {
        return folders ? arguments + QStringList{"--out", folders->path(name).c_str()} : arguments;
    };
    const auto parsed = [](const Answer& answer) {
        const auto document = QJsonDocument::fromJson(answer.output.toUtf8());
        if (answer.status != 0 || !document.isObject())
            throw std::runtime_error((answer.output + answer.errors).toStdString());
        return document.object();
    };
    return largestDifference(parsed(runRanks(named("two"), named("two"))), parsed(run(named("one"))));
}

} // namespace

class RanksTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        if (!QFile::exists(MPI_LAUNCHER))
            QSKIP("This build has no MPI, or no mpiexec was found.");
    }

    void evalOnTwoRanksEqualsOne() {
        VERIFY_CLOSE(differenceOfRanks(commandOn("bert", "eval --off enc.0.1 --limit 47")), 0, 1e-5);
        VERIFY_CLOSE(differenceOfRanks(commandOn("bert", "eval --limit 1")), 0, 1e-5);
        VERIFY_CLOSE(differenceOfRanks(commandOn("marian", "eval --off cross.0.1 --max-new-tokens 10")), 0, 1e-5);
    }

    void headsOnTwoRanksEqualsOne() {
        for (const QString score : {"importance", "confidence", "lrp"})
            VERIFY_CLOSE(differenceOfRanks(commandOn("bert", "heads --limit 11 --score " + score)), 0, 1e-4);
    }

    void gatesOnTwoRanksEqualOne() {
        for (const QString noise : {"example", "batch"}) {
            const Scratch scratch;
            const auto options = "gates --keep 3 --control --steps 12 --batch-tokens 200 --metrics loss --gate-noise ";
            VERIFY_CLOSE(differenceOfRanks(commandOn("marian", options + noise), &scratch), 0, 2e-3);
            QVERIFY(fs::exists(scratch.path("two/keep-3/model.safetensors")));
        }
    }

    void gatesFromARefitOnTwoRanksEqualOne() {
        const Scratch scratch;
        const auto* options = "gates --keep 3 --from-refit --distil --steps 12 --batch-tokens 200 --metrics loss";
        VERIFY_CLOSE(differenceOfRanks(commandOn("marian", options), &scratch), 0, 2e-3);
    }

    void distillationOnTwoRanksEqualsOne() {
        const Scratch scratch;
        const auto options =
            commandOn("marian", "prune --speedup 1.5 --speed-by operations --distil-steps 20 --metrics kl");
        const auto shared = onTwoRanks(options + QStringList{"--out", scratch.path("two").c_str()}),
                   alone = run(options).json();
        QCOMPARE(shared["widths"].spelling(), alone["widths"].spelling());
        QVERIFY(shared["distillation"]["best_step"].integer() > 0 && fs::exists(scratch.path("two/model.safetensors")));
        VERIFY_CLOSE(shared["metrics"]["kl"].number() / alone["metrics"]["kl"].number(), 1, 0.01);
    }

    void trainingOnTwoRanksEqualsOneAndResumesOnEither() {
        const Scratch scratch;
        const auto options = toyOptions(scratch) << "--metrics"
                                                 << "loss"
                                                 << "--resume"
                                                 << "--steps";
        VERIFY_CLOSE(differenceOfRanks(options + QStringList{"20"}, &scratch), 0, 2e-3);
        const auto alone = run(options + QStringList{"25", "--out", scratch.path("two").c_str()}).json();
        const auto shared = onTwoRanks(options + QStringList{"25", "--out", scratch.path("one").c_str()});
        VERIFY_CLOSE(shared["metrics"]["loss"].number(), alone["metrics"]["loss"].number(), 2e-3);
    }

    void aRankThatFailsEndsTheJobWithItsError() {
        const Scratch scratch;
        const auto options = commandOn("bert", "gates --keep 3 --steps 100000")
                             << "--out" << scratch.path("run").c_str();
        const auto answer = runRanks(options, QStringList(options).replaceInStrings("bert.tsv", "missing.tsv"));
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "missing.tsv");
        VERIFY_CONTAINS(answer.errors, "(Rank 1.)");
        QCOMPARE(answer.output, "");
    }

    void aCommandThatSharesNoWorkIsRefused() {
        const auto options = commandOn("bert", "prune --remove 50%");
        const auto answer = runRanks(options, options);
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "'prune' runs in one process");
    }
};

REGISTER_SUITE(RanksTest);

} // namespace headscope::test

#include "rankstest.moc"
