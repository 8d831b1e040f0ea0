#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {

class ContrastsCliTest : public QObject {
    Q_OBJECT

private slots:
    void listsEachRowBeforeAndAfterPatching() {
        const Scratch scratch;
        const auto expected = Config::read(fixtureFolder() / "contrasts.json")["gpt2 with start token"];
        const auto data = scratch.write("rows.json", expected["rows"].spelling());
        const auto command = QString("contrasts --model gpt2 --start-token yes --ablation patch --data %1 --off %2")
                                 .arg(data.c_str(), expected["off"].text().c_str());
        const auto rows = run(command + " --json").json()["rows"].items();
        QCOMPARE(rows.size(), expected["rows"].items().size());
        double before = 0;
        double after = 0;
        for (std::size_t index = 0; index < rows.size(); ++index) {
            QCOMPARE(rows[index]["prompt"].text(), expected["rows"].items()[index]["prompt"].text());
            before += rows[index]["baseline"].number() / static_cast<double>(rows.size());
            after += rows[index]["logit_difference"].number() / static_cast<double>(rows.size());
        }
        VERIFY_CLOSE(before, expected["metrics"]["dense"]["logit_difference"].number(), 2e-4);
        VERIFY_CLOSE(after, expected["metrics"]["patch"]["logit_difference"].number(), 2e-4);
        QCOMPARE(texts(rows[0]["tokens"]["prompt"]).front(), "<|endoftext|>");
        QCOMPARE(texts(rows[0]["tokens"]["right"]), std::vector<std::string>{"▁the"});
        VERIFY_CONTAINS(run(command).output, "right      [▁the]");
    }

    void writesNoLiveFormula() {
        const Scratch scratch;
        const auto data = scratch.write("rows.tsv", "prompt\tright\twrong\n=1+1 is\tthe\ta\n");
        const auto csv = scratch.path("rows.csv");
        QCOMPARE(run(QString("contrasts --model gpt2 --data %1 --csv %2").arg(data.c_str(), csv.c_str())).status, 0);
        VERIFY_CONTAINS(QString::fromStdString(readLines(csv).at(1)), "2,'=1+1 is,the,a,");
    }

    void refusesPlainText() {
        const auto answer = run("contrasts --model gpt2 --data gpt2.tsv");
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "holds no prompt contrasts");
    }
};

REGISTER_SUITE(ContrastsCliTest);

} // namespace headscope::test

#include "contrastsclitest.moc"
