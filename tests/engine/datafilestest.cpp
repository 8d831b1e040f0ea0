#include "engine/api/textfiles.h"
#include "engine/data/datafile.h"
#include "engine/io/textfile.h"
#include "tests/support/datasamples.h"
#include "tests/support/suite.h"

#include <dlfcn.h>

namespace headscope::test {
namespace {

std::string textSample(const std::string& name) {
    return readFile(fixtureFolder().parent_path() / "properties/tables" / name);
}

/// A line for each row, with "column=value|value" for each of these columns, or for all that it has.
QString cellsAt(const fs::path& path, const std::vector<std::string>& wanted = {}) {
    DataFile file;
    std::vector<std::string> notes, rows;
    readDataFile(file, {path}, causalLanguageModelling(), notes);
    const auto& table = file.table;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        std::vector<std::string> cells;
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            if (const auto& name = table.columns[column];
                table.valueCount(row, column) > 0 && (wanted.empty() || std::ranges::count(wanted, name) > 0))
                cells.push_back(name + '=' + join(table.values(row, column), "|"));
        rows.push_back(join(cells, " "));
    }
    return join(rows, "\n").c_str();
}

QString cellsOfText(const std::string& name, const std::string& contents, const std::vector<std::string>& wanted = {}) {
    return cellsAt(Scratch().write(name, contents), wanted);
}

QString pairsOfText(const std::string& name, const std::string& contents) {
    return examplesAt({Scratch().write(name, contents)}, translation());
}

/// Its name, none that tells, and as Windows saves it.
std::vector<std::pair<std::string, std::string>> waysToSave(const std::string& name) {
    const auto text = textSample(name);
    return {{name, text}, {"data.txt", text}, {name, "\xEF\xBB\xBF" + replaceAll(text, "\n", "\r\n")}};
}

std::string sgmlSet(const std::string& kind, const std::string& documents) {
    return concat('<', kind, "set setid=demo>\n", documents, "</", kind, "set>\n");
}

std::string sgmlDocument(const std::string& attributes, const std::string& text) {
    return concat("<doc ", attributes, ">\n<seg id=\"1\">", text, "</seg>\n</doc>\n");
}

} // namespace

class DataFilesTest : public QObject {
    Q_OBJECT

private slots:
    void everyContainerGivesTheSameExamples_data() {
        QTest::addColumn<QString>("name");
        for (const auto& file : fs::directory_iterator(dataSample("")))
            if (const QString name = file.path().filename().c_str(); name.startsWith("reviews"))
                QTest::newRow(qPrintable(name)) << name;
    }
    void everyContainerGivesTheSameExamples() {
        QFETCH(const QString, name);
        const auto path = dataSample(name.toStdString());
        QCOMPARE(examplesAt({path}), sampleReviews);
        const Scratch scratch;
        const auto bytes = readFile(path);
        QCOMPARE(examplesAt({scratch.write("download", bytes)}), sampleReviews);
        VERIFY_CONTAINS(examplesAt({scratch.write(name.toStdString(), bytes.substr(0, bytes.size() * 3 / 4 + 1))}),
                        "cut short");
    }

    void aDamagedByteNeverGivesOtherExamples_data() {
        QTest::addColumn<QString>("name");
        for (const auto* name :
             {"reviews.jsonl.gz", "reviews.tar.gz", "reviews.csv.bz2", "reviews.csv.xz", "reviews-mac.zip"})
            QTest::newRow(name) << name;
    }
    void aDamagedByteNeverGivesOtherExamples() {
        QFETCH(const QString, name);
        const auto whole = readFile(dataSample(name.toStdString()));
        const Scratch scratch;
        // Past the bytes that name the format.
        for (std::size_t at = 10; at < whole.size(); ++at) {
            auto bytes = whole;
            bytes[at] ^= 1;
            const auto examples = examplesAt({scratch.write(name.toStdString(), bytes)});
            QVERIFY2(examples == sampleReviews || examples.startsWith("refused"), qPrintable(examples));
        }
    }

    void gzipMayBePaddedWithZerosButNothingElse() {
        const auto whole = readFile(dataSample("reviews.tar.gz"));
        QCOMPARE(examplesAt({Scratch().write("a.tgz", whole + std::string(512, '\0'))}), sampleReviews);
        VERIFY_CONTAINS(examplesAt({Scratch().write("a.tgz", whole + "more")}), "damaged");
    }

    void nestedValuesBecomeColumnsAndTagsGetTheirNames() {
        QCOMPARE(cellsAt(dataSample("nested.parquet")),
                 "tokens=In|Oslo ner_tags=O|B-LOC label=1 choices.text=a|b messages.role=tool|user "
                 "messages.content=|In parts "
                 "messages.content.type=text|text messages.content.text=In |parts score=0.1 is_checked=true\n"
                 "label=-1 choices.text=c|d");
        QCOMPARE(examplesAt({.path = dataSample("map.parquet"), .textColumn = "en"}, translation()), "Yes=Ja;");
        QCOMPARE(cellsAt(dataSample("reviews-pandas.parquet")),
                 "text=A café, at last label=1\ntext=It was not good label=0");
    }

    void aNullOrAMissingKeyHoldsItsPlaceInAList() {
        QCOMPARE(cellsOfText("a.jsonl",
                             R"({"m": [{"role": "a", "content": null}, {"role": "b"}, {"content": "x", "role": "c"},
                                                  {"role": "d", "content": ["y", "z"]}], "c": ["e", null, "f"], "n": [null]})"),
                 "m.role=a|b|c|d m.content=||x|yz c=e||f");
    }

    void aColonChoosesASplitOrAFile() {
        for (const auto* name :
             {"saved:test", "saved/test", "saved:test/*.arrow", "splits.zip:validation", "splits.zip:dev",
              "splits.zip:dev.csv.gz", "reviews-mac.zip:Größe/a.csv", "reviews-workbook.zip:a.xlsx:Sheet1"})
            QCOMPARE(examplesAt({dataSample(name)}), sampleReviews);
        QCOMPARE(examplesAt({dataSample("saved:train")}), "It was not good=0;");
        VERIFY_CONTAINS(examplesAt({dataSample("saved")}), "choose a split");
        VERIFY_CONTAINS(examplesAt({dataSample("splits.zip:test")}),
                        "no split or file 'test'. Its files are set/dev.csv.gz, set/train.tsv");
        VERIFY_CONTAINS(examplesAt({dataSample("reviews.parquet:test")}), "has no splits");
        QCOMPARE(examplesAt({Scratch().write("12:30.csv", "text,label\na,1\n")}), "a=1;");
    }

    void onlyTheShardsOfOneTableAreJoined() {
        const Scratch scratch;
        const auto first = scratch.write("test-00000-of-00002.csv", "text,label\na,1\n");
        VERIFY_CONTAINS(examplesAt({scratch.path()}), "only 1 of the 2 shards");
        scratch.write("test-00001-of-00002.csv", "label,text\n0,b\n");
        VERIFY_CONTAINS(examplesAt({scratch.path()}), "has other columns");
        scratch.write("test-00001-of-00002.csv", "text,label\nb,0\n");
        scratch.write("test_hard.csv", "text,label\nc,0\n");
        QCOMPARE(examplesAt({scratch.path().string() + ":test"}), "a=1;b=0;");
        VERIFY_CONTAINS(readDataset({first}, classification()).notes.at(0).c_str(), "one shard of several");
        scratch.write("sst2-train-a-00000-of-00001.csv", "text,label\nd,0\n");
        scratch.write("sst2-train-b-00000-of-00001.csv", "text,label\ne,0\n");
        VERIFY_CONTAINS(examplesAt({scratch.path().string() + ":train"}), "a pattern with *");
        scratch.write("dev.de", "Ja\n");
        scratch.write("dev.en", "Yes\n");
        VERIFY_CONTAINS(examplesAt({scratch.path().string() + ":dev"}, translation()), "holds dev.de, dev.en");
    }

    void aWorkbookGivesWhatItsCellsShow() {
        QCOMPARE(cellsAt(dataSample("cells.xlsx")), "text= a\nb _x0041_ & <c> number=0.8 flag=false broken=");
        VERIFY_CONTAINS(readDataset({dataSample("reviews-shared.xlsx")}, classification()).notes.at(0).c_str(),
                        "only 'Examples'");
        VERIFY_CONTAINS(examplesAt({dataSample("sheets.xlsx")}), "has the sheets train, Test set. Choose one");
        QCOMPARE(examplesAt({dataSample("sheets.xlsx:Test set")}), "Two=1;");
        VERIFY_CONTAINS(examplesAt({dataSample("document.zip")}), "office document");
        VERIFY_CONTAINS(
            refusalOf([] { requireOutputPath(dataSample("sheets.xlsx"), {dataSample("sheets.xlsx:train")}); }),
            "one of the inputs");
    }

    void limitsHoldAfterDecompression_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("limit");
        for (const auto& [name, limit] : {std::pair{"bomb.txt.zst", "1 GiB"},
                                          {"bomb.txt.gz.gz", "1 GiB"},
                                          {"bomb.zip", "1 GiB"},
                                          {"bomb-dictionary.parquet", "1 GiB"},
                                          {"bomb-dictionary.arrow", "1 GiB"},
                                          {"bomb-rows.parquet", "10000000 rows"},
                                          {"bomb-list.arrow", "20000000 values"}})
            QTest::newRow(name) << name << limit;
    }
    void limitsHoldAfterDecompression() {
        QFETCH(const QString, name);
        QFETCH(const QString, limit);
        VERIFY_CONTAINS(examplesAt({dataSample(name.toStdString())}), "limit of " + limit);
    }

    void parquetsOwnOpenSslStaysOutOfUse() {
        Dl_info library{};
        QVERIFY(::dladdr(::dlsym(RTLD_DEFAULT, "EVP_DigestInit_ex"), &library) != 0);
        VERIFY_CONTAINS(library.dli_fname, "libcrypto");
    }

    void translationFormatsGiveTheirFinishedPairs() {
        for (const auto* sample : {"translation.xlf", "translation-2.xlf", "translation.po", "translation-wmt.xml"})
            for (const auto& [name, contents] : waysToSave(sample))
                QCOMPARE(pairsOfText(name, contents), "Go on.=Weiter.;Stop!=Halt!;");
        VERIFY_CONTAINS(pairsOfText("a.xlf", "<xliff><file target-language='de'/><file target-language='fr'/></xliff>"),
                        "several pairs of languages");
    }

    void poHasPluralsEscapesAndACharset() {
        const std::string plural = "msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[0] \"0\"\n";
        QCOMPARE(pairsOfText("a.po", plural), "b=0;");
        QCOMPARE(pairsOfText("a.po", plural + "msgstr[1] \"1\"\n"), "a=0;b=1;");
        QCOMPARE(pairsOfText("a.po", plural + "msgstr[1] \"1\"\nmsgstr[2] \"2\"\n"), "a=0;b=1/2;");
        QCOMPARE(pairsOfText("a.po", replaceAll(textSample("translation.po"), "UTF-8", "ISO-8859-2") +
                                         "msgid \"\\\"\\\\\\n\"\nmsgstr \"\xB3\"\n")
                     .section(';', 2),
                 "\"\\\n=ł;");
        QCOMPARE(pairsOfText("a.pot", "msgid \"Yes\"\nmsgstr \"\"\n"), "Yes=;");
        VERIFY_CONTAINS(pairsOfText("a.po", "msgid \"a\"\nmsgstr \"say \"b\"\"\n"), "line 2");
    }

    void sgmlNeedNotBeXml() {
        for (const auto& [name, contents] : waysToSave("translation.sgm"))
            QCOMPARE(pairsOfText(name, contents), "R&D & 1 < 2=;Go on.=;");
        VERIFY_CONTAINS(pairsOfText("a.sgm", "<srcset>\n<seg id=1>a\n<seg id=2>b</seg>"),
                        "line 2: this <seg> does not end");
    }

    void segmentsAreAlignedByDocumentAndId() {
        const Scratch scratch;
        const auto source =
            scratch.write("src.sgm", sgmlSet("src", sgmlDocument("docid=a", "One") + sgmlDocument("docid=b", "Two")));
        const auto pairsWith = [&](const std::string& documents) {
            return examplesAt({source, {scratch.write("ref.sgm", sgmlSet("ref", documents))}}, translation());
        };
        const auto one = sgmlDocument("docid=a sysid=A", "Eins"), two = sgmlDocument("docid=b sysid=A", "Zwei");
        VERIFY_CONTAINS(pairsWith(one), "src.sgm, line 6: segment 1 of document 'b' is not in");
        VERIFY_CONTAINS(pairsWith(one + two + sgmlDocument("docid=c", "Drei")), "document 'c' is not in");
        VERIFY_CONTAINS(pairsWith(one + one), "is there twice");
        QCOMPARE(pairsWith(two + one + sgmlDocument("docid=a sysid=B", "Ein")), "One=Eins/Ein;Two=Zwei;");
        QCOMPARE(examplesAt({source, {scratch.write("ref.txt", "1\n2\n")}}, translation()), "One=1;Two=2;");
        QCOMPARE(examplesAt({scratch.path("ref.sgm:A"), {source}}, translation()), "Zwei=Two;Eins=One;");
        VERIFY_CONTAINS(examplesAt({scratch.path("ref.sgm"), {source}}, translation()),
                        "translations A, B. Choose one");
    }

    void scoringReadsOnlyTheSegments() {
        const auto cases = fixtureFolder().parent_path() / "cases";
        VERIFY_CLOSE(scoreTranslations(cases / "hyp.sgm", {cases / "ref.sgm"}).bleu, 2.30, 0.005);
        const Scratch scratch;
        const auto xml = scratch.write("all.xml", textSample("translation-wmt.xml"));
        const auto examples = readParallelText({xml, {xml}}).examples;
        QCOMPARE(examples.size(), 2U);
        QCOMPARE(examples[0].text + examples[0].references.at(0) + examples[1].text + examples[1].references.at(0),
                 "Geh.Weiter.Halt!");
        const auto two = scratch.write(
            "two.sgm", sgmlSet("ref", sgmlDocument("docid=a sysid=A", "x") + sgmlDocument("docid=a sysid=B", "y")));
        VERIFY_CONTAINS(scoreTranslations(scratch.write("out", "y\n"), {two}).bleuSignature.c_str(), "nrefs:2");
        VERIFY_CONTAINS(refusalOf([&] { scoreTranslations(scratch.path("out"), {dataSample("reviews.parquet")}); }),
                        "is a table");
    }

    void conllGivesARowASentence() {
        for (const auto& [name, contents] : waysToSave("language.conll"))
            for (const auto& text : {contents, replaceAll(contents, " ", "\t")})
                QCOMPARE(
                    cellsOfText(name, text),
                    "tokens=Lena|is|#|1 tags=B-PER|O|O|O pos=NNP|VBZ|#|CD chunk=B-NP|B-VP|B-NP|I-NP text=Lena is # 1\n"
                    "tokens=#|Oslo tags=O|B-LOC pos=#|NNP chunk=B-NP|I-NP text=# Oslo");
        for (const auto& [name, contents] : waysToSave("language.conllu"))
            QCOMPARE(cellsOfText(name, contents, {"tokens", "tags", "text"}),
                     "tokens=Zu|dem|Tor|! tags=ADP|DET|NOUN|PUNCT text=Zum Tor!");
    }

    void conllsColumnsAreToldByWhatTheyHold() {
        for (const auto* text :
             {"In\tO\nOslo\tB-LOC\n\t\nGo\tO\n", "token tag\nIn  O \nOslo B-LOC\n\n\nGo O",
              "O\tIn\nB-LOC\tOslo\n\nO\tGo\n", "#\tweb\n1\tIn\tO\tO\n2\tOslo\tB-LOC\tO\n\n1\tGo\tO\tO\n",
              "# id 7\tdomain=en\nIn _ _ O\nOslo _ _ B-LOC\n\nGo _ _ O\n"})
            QCOMPARE(cellsOfText("a.txt", text, {"tokens", "tags"}), "tokens=In|Oslo tags=O|B-LOC\ntokens=Go tags=O");
        QCOMPARE(cellsOfText("a.txt", "We PRP\nsing VBP\n. .\n\nThey PRP\ndance VBP\n", {"tags"}),
                 "tags=PRP|VBP|.\ntags=PRP|VBP");
        QCOMPARE(cellsOfText("a.conll", "#tag\tO\nNew York\tB-LOC\n"),
                 "tokens=#tag|New York tags=O|B-LOC text=#tag New York");
        VERIFY_CONTAINS(refusalOf([] { cellsOfText("a.conll", "In O\nNew York B-LOC\n. O\n"); }), "line 2");
    }

    void anOldStudysFileStaysPlainText() {
        const Scratch scratch;
        const DataOptions options{.path = scratch.write("a.conll", "In O\nOslo B-LOC\n"), .isTakenAsIs = true};
        QCOMPARE(examplesAt(options, causalLanguageModelling()), "In O=;Oslo B-LOC=;");
    }
};

REGISTER_SUITE(DataFilesTest);

} // namespace headscope::test

#include "datafilestest.moc"
