#include "engine/probe/scorejob.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

namespace headscope::test {

class ScoresTest : public QObject {
    Q_OBJECT

private slots:
    void equalThoseOfTransformersModules_data() { Fixture::addFamilies(); }
    void equalThoseOfTransformersModules() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = fixture.expected["scored_examples"].size();
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        for (const auto& expected : {fixture.expected["dense"], fixture.expected["masked"]}) {
            for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence}) {
                const auto map = session.score(workspace, kind, expected["off"].text());
                for (const auto head : infoOf(workspace).layout.heads()) {
                    if (map.mask.isOff(head)) {
                        QVERIFY(!map.raw.at(head));
                        continue;
                    }
                    const double wanted = expected[std::string(scoreName(kind))][head.name()].number();
                    VERIFY_CLOSE(map.raw.at(head).value_or(NAN), wanted, 1e-5 + 1e-3 * wanted);
                }
            }
        }
    }

    void attnLrpAndTokenImportanceEqualThoseOfTransformersModules_data() { Fixture::addFamilies(); }
    void attnLrpAndTokenImportanceEqualThoseOfTransformersModules() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = fixture.expected["scored_examples"].size();
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        for (const auto& expected : {fixture.expected["dense"], fixture.expected["masked"]}) {
            const auto relevance = session.score(workspace, ScoreKind::AttnLrp, expected["off"].text());
            const ScoreRequest perToken{.mask = relevance.mask, .isPerToken = true};
            const auto importance = session.collect<ScoreMap>(createScoreJob, workspace, perToken).back();
            QVERIFY(importance.isPerToken);
            for (const auto head : infoOf(workspace).layout.heads()) {
                if (relevance.mask.isOff(head)) {
                    QVERIFY(!relevance.raw.at(head) && !relevance.signedMean.at(head) && !importance.raw.at(head));
                    continue;
                }
                const auto wanted = [&](const char* score) { return expected[score][head.name()].number(); };
                const double tolerance = 1e-6 + 1e-3 * wanted("attnlrp");
                VERIFY_CLOSE(relevance.raw.at(head).value_or(NAN), wanted("attnlrp"), tolerance);
                VERIFY_CLOSE(relevance.signedMean.at(head).value_or(NAN), wanted("signed_attnlrp"), tolerance);
                VERIFY_CLOSE(importance.raw.at(head).value_or(NAN), wanted("token_importance"),
                             1e-6 + 1e-3 * wanted("token_importance"));
            }
        }
    }

    void gateGradientsEqualFiniteDifferences_data() { Fixture::addFamilies(); }
    void gateGradientsEqualFiniteDifferences() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        fixture.request.data.limit = 1;
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        const auto map = session.score(workspace, ScoreKind::Importance, "");
        constexpr float step = 0.002F;
        for (const auto head : infoOf(workspace).layout.heads()) {
            const double slope =
                (lossWithGate(workspace, head, 1 + step) - lossWithGate(workspace, head, 1 - step)) / (2 * step);
            VERIFY_CLOSE(map.lossChangeGuess.at(head).value_or(NAN), -slope, 2e-3 + 0.02 * std::abs(slope));
        }
    }

    void streamARunningMeanThatEndsOnTheWhole() {
        const Fixture fixture("t5");
        BlockingSession live(Pace::Interactive);
        const auto workspace = live.open(fixture.request);
        const auto maps =
            live.collect<ScoreMap>(createScoreJob, workspace, ScoreRequest{ScoreKind::Relevance, {}, 0, 300});
        QVERIFY(maps.size() > 1 && !maps.front().isComplete() && maps.back().isComplete());
        QCOMPARE(maps.back().total, 300);
        QVERIFY(maps.back().available > 300);
        for (const auto& map : maps) {
            double sum = 0;
            for (const auto head : infoOf(workspace).layout.heads({AttentionKind::Cross, 1}))
                sum += map.scaled.at(head).value_or(NAN);
            VERIFY_CLOSE(sum, 1, 1e-9);
        }
    }

    void giveADeadHeadExactlyZero() {
        Fixture fixture("marian");
        const Scratch scratch;
        fixture.request.data.limit = 3;
        BlockingSession session;
        fixture.request.model =
            session.exportTo(session.open(fixture.request), "enc.0.1,dec.1.*", scratch.path("pruned")).folder;
        const auto pruned = session.open(fixture.request);
        for (const auto kind : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::AttnLrp}) {
            const auto scores = session.score(pruned, kind, "").scaled;
            QCOMPARE(scores.at({{AttentionKind::Encoder, 0}, 1}), 0.0);
            QVERIFY(scores.at({{AttentionKind::Decoder, 0}, 1}) > 0.0);
            QVERIFY(!scores.at({{AttentionKind::Decoder, 1}, 0}));
        }
    }
};

REGISTER_SUITE(ScoresTest);

} // namespace headscope::test

#include "scorestest.moc"
