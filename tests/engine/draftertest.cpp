#include "engine/model/search/drafter.h"
#include "tests/support/suite.h"

#include <numeric>

namespace headscope::test {
namespace {

TokenIds guessed(const TokenIds& written, const TokenIds& draft, double overhead = 1000) {
    const auto tokens = Drafter().guess(written, draft, overhead).tokens;
    return {tokens.begin(), tokens.end()};
}

} // namespace

class DrafterTest : public QObject {
    Q_OBJECT

private slots:
    void followsTheDraftUpToItsLastToken() { QCOMPARE(guessed({0, 5}, {0, 5, 6, 7, 1}), TokenIds({6, 7})); }

    void rejoinsTheDraftAfterADeparture() {
        QCOMPARE(guessed({0, 9}, {0, 5, 6, 7, 8, 1}), TokenIds());
        QCOMPARE(guessed({0, 9, 9, 9, 6}, {0, 5, 6, 7, 8, 1}), TokenIds({7, 8}));
    }

    void prefersTheLongerMatchAndThenTheNearer() {
        const TokenIds draft{0, 4, 5, 6, 3, 5, 7, 1};
        QCOMPARE(guessed({0, 3, 5}, draft), TokenIds({7}));
        QCOMPARE(guessed({0, 9, 5}, draft).front(), 6);
        QCOMPARE(guessed({0, 9, 9, 9, 9, 5}, draft), TokenIds({7}));
    }

    void guessesFurtherWhereStepsAreDearAndGuessesHold() {
        TokenIds draft(100);
        std::iota(draft.begin(), draft.end(), 0);
        const TokenIds start{0};
        Drafter lucky, unlucky;
        const auto atFirst = lucky.guess(start, draft, 0.5);
        QVERIFY(!atFirst.tokens.empty() && lucky.guess(start, draft, 20).tokens.size() > atFirst.tokens.size());
        for (int round = 0; round < 50; ++round) {
            lucky.learn(atFirst, atFirst.tokens.size());
            unlucky.learn(atFirst, 0);
        }
        QVERIFY(lucky.guess(start, draft, 0.5).tokens.size() > atFirst.tokens.size());
        QVERIFY(unlucky.guess(start, draft, 0.5).tokens.empty());
    }
};

REGISTER_SUITE(DrafterTest);

} // namespace headscope::test

#include "draftertest.moc"
