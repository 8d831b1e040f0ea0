#include "tests/support/fixture.h"
#include "tests/support/kernelprobes.h"
#include "tests/support/suite.h"

namespace headscope::test {

class KernelTest : public QObject {
    Q_OBJECT

private slots:
    void weightsKeptAsBfloatChangeNoBit() {
        for (const std::int64_t rows : {1, 2, 7, 18, 19})
            for (const bool rounded : {true, false})
                QVERIFY(survivesNarrowing(rows, 576, 197, rounded) && survivesNarrowing(rows, 5, 3, rounded));
    }

    void attentionFollowsTheTextbook() {
        const std::vector<AttentionSpan> whole{{0, 1, 0, 1}, {1, 7, 1, 7}, {8, 130, 8, 130}, {138, 33, 138, 33}};
        const std::vector<AttentionSpan> equal{{0, 9, 0, 9}, {9, 9, 9, 9}};
        const std::vector<AttentionSpan> cached{{0, 1, 0, 9, 8}, {1, 6, 40, 6, 0}, {7, 3, 80, 20, 17}};
        const std::vector<AttentionSpan> cross{{0, 5, 0, 19}, {5, 1, 0, 19}, {6, 21, 30, 2}};
        for (const std::int64_t headSize : {5, 48, 64}) {
            for (auto problem :
                 {AttentionCase{whole, headSize, false, true}, AttentionCase{whole, headSize, true, false},
                  AttentionCase{equal, headSize}, AttentionCase{cached, headSize, true, true},
                  AttentionCase{cached, headSize, true}, AttentionCase{cross, headSize},
                  AttentionCase{whole, headSize, false, true, 3}, AttentionCase{cached, headSize, true, false, 4}}) {
                VERIFY_CLOSE(largestAttentionError(problem), 0, 5e-5);
                problem.isGrouped = true;
                VERIFY_CLOSE(largestAttentionError(problem), 0, 5e-5);
            }
        }
    }

    void soDoesThatOfLongTextsInBlocks() {
        const std::vector<AttentionSpan> whole{{0, 20, 0, 20}, {20, 1061, 20, 1061}};
        const std::vector<AttentionSpan> cached{{0, 530, 3, 555, 25}};
        const std::vector<AttentionSpan> cross{{0, 600, 0, 256}};
        for (const auto& problem :
             {AttentionCase{whole, 8, true}, AttentionCase{whole, 8, false, true},
              AttentionCase{whole, 8, true, false, 100, true}, AttentionCase{whole, 8, false, false, 37},
              AttentionCase{cached, 8, true, true}, AttentionCase{cross, 8}})
            VERIFY_CLOSE(largestAttentionError(problem), 0, 1e-4);
    }

    void everyInt8KernelGivesTheProductOfTheRoundedFactors() {
        if (kernels::instructionSets().empty())
            QSKIP("This processor has no AVX2, and so no int8.");
        for (const auto instructions : kernels::instructionSets()) {
            for (const std::int64_t rows : {1, 2, 3, 4, 5, 6, 7, 145})
                for (const auto& [inputs, outputs] : {std::pair{1, 3}, {40, 64}, {1701, 131}})
                    for (const bool adds : {false, true})
                        VERIFY_CLOSE(largestInt8Error({instructions, rows, inputs, outputs, adds}), 0, 2e-5);
            VERIFY_CLOSE(largestInt8Error({instructions, 9, 4096, 70, false, {}, true}), 0, 2e-5);
            for (const auto activation :
                 {Activation::Relu, Activation::Gelu, Activation::GeluTanh, Activation::Silu, Activation::Tanh})
                VERIFY_CLOSE(largestInt8Error({instructions, 50, 64, 200, true, activation}), 0, 4e-5);
        }
    }

    void int8HidesNoOverflow() {
        if (kernels::instructionSets().empty())
            QSKIP("This processor has no AVX2, and so no int8.");
        for (const float value : {NAN, INFINITY, -INFINITY})
            QCOMPARE(finiteRowsAfter(value), (std::vector<std::int64_t>{1, 0, 1}));
    }

    void recomputedLayersGiveTheSameScores_data() { Fixture::addFamilies(); }
    void recomputedLayersGiveTheSameScores() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        const auto mask = maskOf(workspace, fixture.expected["masked"]["off"].text());
        for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::AttnLrp})
            VERIFY_CLOSE(largestRecomputationDifference(workspace, kind, mask), 0, 1e-4);
    }
};

REGISTER_SUITE(KernelTest);

} // namespace headscope::test

#include "kerneltest.moc"
