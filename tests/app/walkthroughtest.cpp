#include "tests/support/studydriver.h"

namespace headscope::test {
namespace {

QStringList shellBlocksOf(const QString& page) {
    const auto text = toQString(readFile(fixtureFolder() / "../../docs" / page.toStdString()));
    QStringList blocks;
    for (const auto& block :
         QRegularExpression("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption).globalMatch(text))
        blocks << block.captured(1);
    return blocks;
}

QStringList variablesOf(const QString& block) {
    QStringList names;
    for (const auto& line : QRegularExpression(R"(^(\w+)=)", QRegularExpression::MultilineOption).globalMatch(block))
        names << line.captured(1);
    return names;
}

} // namespace

/// A walk-through's first block names its model and data. The others run as they stand, on fixtures.
class WalkThroughTest : public QObject {
    Q_OBJECT

private slots:
    void itsCommandsRunAndLeaveAStudy_data() {
        QTest::addColumn<QString>("page");
        QTest::addColumn<QString>("inputs");
        QTest::newRow("translator") << "audit-a-translator.md"
                                    << "model=$fixtures/t5\ndata=$fixtures/t5.tsv\nprefix='translate: '\n"
                                       "heads='cross.1.*'";
        QTest::newRow("classifier") << "compress-a-classifier.md"
                                    << "model=$fixtures/distilbert\ntrain=train.tsv\ndev=dev.tsv\n"
                                       "goal='--speedup 2 --speed-by operations'";
        QTest::newRow("claim") << "test-a-claim.md"
                               << "model=$fixtures/gpt2\ndata=contrasts.tsv\nhead=dec.0.2\nreceivers=dec.1.1:q";
    }
    void itsCommandsRunAndLeaveAStudy() {
        QFETCH(const QString, page);
        QFETCH(const QString, inputs);
        const PruningSets sets;
        contrastFile(sets.scratch);
        const auto blocks = shellBlocksOf(page);
        QCOMPARE(variablesOf(blocks.value(0)), variablesOf(inputs));

        // The window would not end, so here it only reads its options.
        const QStringList script{
            "fixtures='" + toQString(fixtureFolder().string()) + "'", inputs,
            R"(headscope() { env -u DISPLAY -u WAYLAND_DISPLAY -u QT_QPA_PLATFORM headscope "$@" 2>&1 | grep 'no display'; })",
            blocks.mid(1).join('\n')};
        const auto answer = runShell(script.join('\n'), sets.scratch.path());
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        const auto studies = QDir(sets.scratch.path()).entryList({"*.headscope"});
        QCOMPARE(studies.size(), 1);
        Driver user;
        openStudy(user, sets.scratch.path(studies.front().toStdString()));
        QVERIFY(user.desk().document.mask().count() > 0);
    }
};

REGISTER_SUITE(WalkThroughTest);

} // namespace headscope::test

#include "walkthroughtest.moc"
