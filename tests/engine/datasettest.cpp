#include "engine/io/dataset.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

Dataset readTsv(const std::string& contents, DataOptions options = {}) {
    const Scratch scratch;
    options.path = scratch.write("data.tsv", contents);
    return readDataset(options, Task::Classification);
}

} // namespace

class DatasetTest : public QObject {
    Q_OBJECT

private slots:
    void trimsOnlyEndingsHeadersAndLabels() {
        const auto examples =
            readTsv("\xEF\xBB\xBFidx\t Label \tSentence\r\n7\t 1 \t two  spaces \r\n\r\n8\t0\t").examples;
        QCOMPARE(examples.size(), 2U);
        QCOMPARE(examples[0].text, " two  spaces ");
        QCOMPARE(examples[0].label, "1");
        QCOMPARE(examples[1].text, "");
        QCOMPARE(examples[1].line, 4);
    }

    void unquotesOnlyWhenEveryQuoteIsWellFormed() {
        const std::string quoted = "text\tlabel\n\"say \"\"hi\"\"\tand\nbye\"\t1\nplain\t0\n";
        QCOMPARE(readTsv(quoted).examples[0].text, "say \"hi\"\tand\nbye");
        QCOMPARE(readTsv(quoted).examples[1].line, 4);
        const auto literal = readTsv("text\tlabel\n\"whole\"\t1\nhe said \"no\t0\n").examples;
        QCOMPARE(literal[0].text, "\"whole\"");
        QCOMPARE(literal[1].text, "he said \"no");
    }

    void findsPairsAndReportsUnlabelledRows() {
        const auto dataset = readTsv("premise\thypothesis\tgold_label\na\tb\t-\nc\td\tneutral\n");
        QCOMPARE(dataset.examples.size(), 1U);
        QCOMPARE(dataset.examples[0].pair, "d");
        VERIFY_CONTAINS(dataset.notes.at(0).c_str(), "no label: 1");
    }

    void keepsThePairWhenItsFirstTextIsNamed() {
        const std::string table = "question\tsentence\tlabel\na\tb\t0\n";
        QCOMPARE(readTsv(table, {.textColumn = "1"}).examples[0].pair, "b");
        QVERIFY(!readTsv(table, {.textColumn = "sentence"}).examples[0].pair);
        VERIFY_CONTAINS(refusalOf([&] { readTsv(table, {.pairColumn = "question"}); }), "--text-column");
    }

    void saysWhenARowMayHaveBeenSwallowed() {
        VERIFY_CONTAINS(readTsv("a\t0\nb\t1\n", {.textColumn = "1", .labelColumn = "2"}).notes.at(0).c_str(),
                        "header: a | 0");
        VERIFY_CONTAINS(readTsv("text\tlabel\n\"a\t0\nb\"\t1\n").notes.at(0).c_str(), "line 2");
    }

    void keepsAnEmptyRowBetweenTranslations() {
        const Scratch scratch;
        const auto path = scratch.write("data.tsv", "source\ttarget\ra\tb\r\t\rc\td\r\t\r");
        QCOMPARE(readDataset({path}, Task::Translation).examples.size(), 3U);
    }

    void takesColumnsByNameOrNumberAndTheFirstRows() {
        const auto examples =
            readTsv("y\tx\n1\ta\n0\tb\n", {.textColumn = "X", .labelColumn = "1", .limit = 1}).examples;
        QCOMPARE(examples.size(), 1U);
        QCOMPARE(examples[0].text, "a");
        QCOMPARE(examples[0].label, "1");
    }

    void namesWhatIsWrongWithATable() {
        VERIFY_CONTAINS(refusalOf([] { readTsv(""); }), "is empty");
        VERIFY_CONTAINS(refusalOf([] { readTsv("text\tlabel\n"); }), "no labelled example");
        VERIFY_CONTAINS(refusalOf([] { readTsv("a\tb\nx\t1\n"); }), "--text-column");
        VERIFY_CONTAINS(refusalOf([] { readTsv("text\tlabel\nok\t1\nshort\n"); }), "line 3");
        VERIFY_CONTAINS(refusalOf([] { readTsv("text\tlabel\nstray\ttab\t1\n"); }), "line 2");
        VERIFY_CONTAINS(refusalOf([] { readTsv("text\tlabel\ncaf\xE9\t1\n"); }), "line 2: this is not UTF-8");
    }

    void keepsEmptyLinesOfParallelFilesInPlace() {
        const Scratch scratch;
        const auto examples =
            readDataset({scratch.write("en", "one\n\nthree\u2028more\n"), {scratch.write("de", "eins\nzwei\n\n")}},
                        Task::Translation)
                .examples;
        QCOMPARE(examples.size(), 3U);
        QCOMPARE(examples[1].text, "");
        QCOMPARE(examples[1].references.at(0), "zwei");
        QCOMPARE(examples[2].references.at(0), "");
    }

    void refusesMisalignedFilesEvenUnderALimit() {
        const Scratch scratch;
        const DataOptions options{
            .path = scratch.write("en", "a\nb\nc\n"), .references = {scratch.write("de", "a\nb\n")}, .limit = 1};
        const auto message = refusalOf([&] { readDataset(options, Task::Translation); });
        VERIFY_CONTAINS(message, "en has 3 lines");
        VERIFY_CONTAINS(message, "de has 2");
    }

    void mapsLabelsByIndexByNameOrAsListed() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        BlockingSession session;
        const auto lossWith = [&](const std::string& first, const std::string& second) {
            request.data.path = scratch.write("data.tsv", "text\tlabel\ngood\t" + first + "\nquite bad\t" + second);
            return session.evaluate(session.open(request), "").estimates.back().value;
        };
        const double loss = lossWith("1", "0");
        QVERIFY(lossWith("0", "1") != loss);
        QCOMPARE(lossWith("1.0", "0.0"), loss);
        QCOMPARE(lossWith("Positive", "negative"), loss);
        VERIFY_CONTAINS(refusalOf([&] { lossWith("1", "2"); }), "line 3: the label '2'");
        request.data.labels = {"2", "1"};
        QCOMPARE(lossWith("1", "2"), loss);
    }
};

static const bool isRegistered = registerSuite<DatasetTest>();

} // namespace headscope::test

#include "datasettest.moc"
