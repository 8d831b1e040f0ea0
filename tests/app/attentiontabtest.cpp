#include "tests/support/driver.h"
#include "widgets/attentionview.h"

#include <QListView>

namespace headscope::test {

/// One sentence in the window: its outputs and its attention.
class AttentionTabTest : public QObject {
    Q_OBJECT

private slots:
    void showsAPickedOrTypedSentence() {
        const Fixture fixture("distilbert");
        Driver user;
        user.window.open(fixture.request, toQString(fixture.expected["masked"]["off"].text()));
        user.settle();
        user.showTab("Attention");
        auto* list = user.find<QListView>();
        for (int row = 1; row < 5; ++row) {
            QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                              list->visualRect(list->model()->index(row, 0)).center());
            user.settle();
            VERIFY_CONTAINS(user.text("before"), toQString(texts(fixture.expected["dense"]["outputs"])[row]));
            VERIFY_CONTAINS(user.text("after"), toQString(texts(fixture.expected["masked"]["outputs"])[row]));
        }
        user.typeSentence("The city?");
        QCOMPARE(user.find<AttentionView>()->keyLabels().join(' '), "[CLS] the city ? [SEP]");
    }

    void showsBothTextsOfAPair() {
        const Scratch scratch;
        Driver user;
        user.launch(
            {Fixture("bert").request.model, {scratch.write("a.tsv", "premise\thypothesis\tlabel\nthe\tcity\t0\n")}});
        user.showTab("Attention");
        QCOMPARE(user.find<QLineEdit>("pair")->text(), "city");
        QCOMPARE(user.find<AttentionView>()->keyLabels().join(' '), "[CLS] the [SEP] city [SEP]");
    }

    void showsACausalModelsFiveLikeliestTokens() {
        Driver user;
        user.launch(Fixture("gpt2").request, "dec.0.*");
        user.showTab("Attention");
        user.typeSentence("The city");
        QCOMPARE(user.text("before").count(QRegularExpression("”.\\d+\\.\\d\\d%")), 5);
        QVERIFY(user.text("before") != user.text("after"));
        QCOMPARE(user.find<AttentionView>()->keyLabels().join(""), "The_city");
        QVERIFY(!user.sees("answer"));
    }

    void fillsTheMaskThatTheUserTypes() {
        Driver user;
        user.launch(Fixture("roberta-mlm").request);
        user.showTab("Attention");
        VERIFY_CONTAINS(user.text("maskHint"), "<mask>");
        user.typeSentence("The <mask> is old.");
        QCOMPARE(user.find<AttentionView>()->keyLabels().filter("<mask>").size(), 1);
        QCOMPARE(user.text("before").count(QRegularExpression("”.\\d+\\.\\d\\d%")), 5);
    }
};

static const bool isRegistered = registerSuite<AttentionTabTest>();

} // namespace headscope::test

#include "attentiontabtest.moc"
