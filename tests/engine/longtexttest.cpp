#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {

class LongTextTest : public QObject {
    Q_OBJECT

private slots:
    void takesMemoryLinearInItsLength_data() {
        QTest::addColumn<QString>("command");
        QTest::newRow("eval") << "eval --off dec.1.0";
        QTest::newRow("mean") << "eval --off dec.1.0 --ablation mean";
        for (const char* score : {"importance", "lrp", "attnlrp", "confidence"})
            QTest::newRow(score) << QString("heads --positions 1 --score ") + score;
        QTest::newRow("roles") << "roles";
    }
    void takesMemoryLinearInItsLength() {
        QFETCH(const QString, command);
        // One layer's weights alone would take 576 MB.
        const Scratch scratch;
        const auto text = scratch.write("long.txt", QString("The cat sat on a mat. ").repeated(3000).toStdString());
        const auto answer = run(command.split(' ') << "--model"
                                                   << "gemma3"
                                                   << "--max-length"
                                                   << "6000"
                                                   << "--threads"
                                                   << "1"
                                                   << "--data" << text.c_str(),
                                700'000'000);
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
    }
};

REGISTER_SUITE(LongTextTest);

} // namespace headscope::test

#include "longtexttest.moc"
