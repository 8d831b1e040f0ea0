#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

HeadLayout translatorLayout() {
    HeadLayout layout;
    for (const auto kind : attentionKinds)
        for (const int layer : {0, 1})
            layout.addLayer({kind, layer}, 3);
    return layout;
}

} // namespace

class HeadMaskTest : public QObject {
    Q_OBJECT

private slots:
    void spellsWhatItReads() {
        const auto layout = translatorLayout();
        const auto mask = HeadMask::parse(" cross.1.*, ENC.0.2,\ndec.*.1,", layout);
        QCOMPARE(mask.count(), 6);
        QCOMPARE(mask.spelling(layout), "enc.0.2,dec.0.1,dec.1.1,cross.1.*");
        QCOMPARE(HeadMask::parse(mask.spelling(layout), layout), mask);
        QVERIFY(HeadMask::parse("", layout).isEmpty());
    }

    void namesTheHeadsThatExistWhenOneDoesNot() {
        for (const char* name : {"enc.2.0", "enc.0.3", "enc.-1.0", "enc.0", "encoder.0.0", "enc.0.1x", "0.3"}) {
            const auto message = refusalOf([&] { HeadMask::parse(name, translatorLayout()); });
            VERIFY_CONTAINS(message, name);
            VERIFY_CONTAINS(message, "enc.0.0 to enc.1.2");
        }
    }

    void togglesAPartlyOffGroupOffFirst() {
        const auto layout = translatorLayout();
        auto mask = HeadMask::parse("enc.0.1", layout);
        mask.toggle(layout.heads({}));
        QCOMPARE(mask.spelling(layout), "enc.0.*");
        mask.toggle(layout.heads({}));
        QVERIFY(mask.isEmpty());
    }

    void givesALayerOfZerosNoShares() {
        const LayerId live{AttentionKind::Encoder, 1};
        HeadScores scores;
        scores.set({}, 0);
        scores.set({live, 0}, 3);
        scores.set({live, 1}, 4);
        QVERIFY(!scores.normalisedPerLayer(HeadScores::Norm::Sum).at({}));
        QCOMPARE(scores.normalisedPerLayer(HeadScores::Norm::Sum).at({live, 0}), 3.0 / 7);
        QCOMPARE(scores.normalisedPerLayer(HeadScores::Norm::Euclidean).at({live, 0}), 0.6);
    }
};

REGISTER_SUITE(HeadMaskTest);

} // namespace headscope::test

#include "headmasktest.moc"
