#include "engine/data/dataset.h"
#include "engine/core/strings.h"
#include "engine/io/textfile.h"
#include "tests/support/datasamples.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <array>
#include <unistd.h>

namespace headscope::test {
namespace {

using namespace std::string_literals;

const auto* const classifier = classification();
const auto* const translator = translation();
const auto* const languageModel = causalLanguageModelling();

Dataset readAs(Task task, const std::string& name, const std::string& contents, DataOptions options = {}) {
    const Scratch scratch;
    options.path = scratch.write(name, contents);
    return readDataset(options, task);
}

Dataset readTsv(const std::string& contents, DataOptions options = {}) {
    return readAs(classifier, "data.tsv", contents, std::move(options));
}

/// The examples as "text+pair=answer/answer;...", then a line for each note. Or the refusal.
QString outcome(Task task, const std::string& name, const std::string& contents, const DataOptions& options = {}) {
    try {
        const auto dataset = readAs(task, name, contents, options);
        std::string text;
        for (const auto& example : dataset.examples)
            text += concat(example.text, example.pair ? "+" + *example.pair : "",
                           dataset.hasAnswers && !task->predictsOwnText() ? "=" : "", example.label,
                           join(example.references, "/"), ";");
        return concat(text, "\n", join(dataset.notes, "\n")).c_str();
    } catch (const InputError& error) {
        return QString("refused: ") + error.what() + '\n';
    }
}

QString examplesOf(Task task, const std::string& name, const std::string& contents, const DataOptions& options = {}) {
    return outcome(task, name, contents, options).section('\n', 0, 0);
}

DataPreview previewOf(Task task, const std::string& name, const std::string& contents, DataOptions options = {}) {
    const Scratch scratch;
    options.path = scratch.write(name, contents);
    return previewDataset(options, task);
}

std::string repeated(const std::string& text, std::size_t count) {
    std::string result;
    while (count-- > 0)
        result += text;
    return result;
}

/// Text of the Basic Multilingual Plane.
std::string utf16(const QString& text, bool isBigEndian) {
    std::string bytes;
    for (const QChar letter : text) {
        bytes += static_cast<char>(isBigEndian ? letter.row() : letter.cell());
        bytes += static_cast<char>(isBigEndian ? letter.cell() : letter.row());
    }
    return bytes;
}

/// A row of a data-driven test: a file's name and contents, and a part of what must be said of it.
void addFile(const char* tag, const char* name, const std::string& contents, const char* remark = "") {
    QTest::newRow(tag) << QByteArray(name) << QByteArray::fromStdString(contents) << QString(remark);
}

void addFileColumns() {
    QTest::addColumn<QByteArray>("name");
    QTest::addColumn<QByteArray>("contents");
    QTest::addColumn<QString>("remark");
}

void verifyFile(Task task, const QString& start) {
    QFETCH(const QByteArray, name);
    QFETCH(const QByteArray, contents);
    QFETCH(const QString, remark);
    const auto text = outcome(task, name.toStdString(), contents.toStdString());
    QVERIFY2(text.startsWith(start), qPrintable(text));
    if (remark.isEmpty())
        QCOMPARE(text, start);
    VERIFY_CONTAINS(text, remark);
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

    void readsAFileAsPeopleSaveIt_data() {
        addFileColumns();
        const std::string table = "text\tlabel\nA café, at last\t1\nIt was not good\t0\n";
        const std::string rows = table.substr(table.find('\n') + 1);
        const std::string csvRows = "\"A café, at last\",1\nIt was not good,0\n";
        addFile("clean", "a.tsv", table);
        addFile("table in a .txt", "a.txt", table);
        addFile("tabs in a .csv", "a.CSV", table);
        addFile("old Mac", "a.tsv", replaceAll(table, "\n", "\r"));
        addFile("Excel for the Mac", "a.csv", "text,label,x\r\"A café, at last\",1,\"a\nb\"\rIt was not good,0\r",
                "line 2");
        addFile("code fence", "a.tsv", "```tsv\n" + table + "```\n");
        addFile("another name", "a.csv", "Satz,Label\n" + csvRows, "taken from column 'Satz'");
        addFile("UTF-16LE", "a.txt", "\xFF\xFE" + utf16(table.c_str(), false));
        addFile("UTF-16BE", "a.tsv", "\xFE\xFF" + utf16(replaceAll(table, "\n", "\r\n").c_str(), true));
        addFile("CSV", "a.csv", "Text,LABEL\n" + csvRows);
        addFile("CSV without an extension", "a", "text,label\n" + csvRows);
        addFile("semicolons", "a.csv", replaceAll(table, "\t", ";"));
        addFile("sep=", "a.csv", "sep=~\n" + replaceAll(table, "\t", "~"));
        addFile("spaces after commas", "a.csv", "label, text\n1, \"A café, at last\"\n0, It was not good", "space");
        addFile("title", "a.csv", "Review,\nSource,our shop\n\ntext,label\n" + csvRows, "header is on line 4");
        addFile("title of a .txt", "a.txt", "My data\n" + table, "'My data'");
        addFile("empty rows", "a.csv", "\ntext,label\n\"A café, at last\",1\n,\n \nIt was not good,0\n,\n",
                "are empty: 2, the first on line 4");
        addFile("empty column", "a.tsv", replaceAll(table, "\n", "\t\n"));
        addFile("two files joined", "a.tsv", table + "text\tlabel\n", "repeat the header: 1, on line 4");
        addFile("no header", "a.tsv", rows, "line 1 is taken as an example");
        addFile("no header in a .txt", "a.txt", "A café, at last;1\nIt was not good;0\n", "answer from 2");
        addFile("pandas' numbers", "a.csv", "0,1\n" + csvRows, "Line 1 is taken as the header");
        addFile("R's row names", "a.tsv",
                "\"text\"\t\"label\"\n\"1\"\t\"A café, at last\"\t1\n\"2\"\t\"It was not good\"\t0\n", "as in R");
        addFile("R's spaces", "a.txt", "\"text\" \"label\"\n\"1\" \"A café, at last\" 1\n\"2\" \"It was not good\" 0\n",
                "as in R");
        addFile("fastText", "a.valid", "__label__1 A café, at last\n__label__0\tIt was not good\n");
        addFile("fastText in a .csv", "a.csv", "__label__1 , A café, at last\r\nIt was not good __label__0");
        addFile("fastText without a label", "a.txt", "__label__1 A café, at last\nHm\n__label__0 It was not good",
                "no label: 1, on line 2");
        addFile("-1", "a.tsv", table + "Hard to say\t-1\n", "no label: 1, on line 4");

        const std::string first = R"({"text": "A caf\u00e9, at last", "label": 1})";
        const std::string second = R"({"label": 0, "more": {"tags": [1, 2]}, "text": "It was not good"})";
        addFile("JSONL", "a.jsonl", first + "\r\n\r\n" + second);
        addFile("JSONL in a .txt", "a.txt", first + "\n" + second);
        addFile("JSON array", "a.json", "[" + first + ",\n" + second + "]");
        addFile("JSON under data", "a.json", R"({"version": 1, "data": [)" + first + "," + second + "]}");
        addFile("JSON by id", "a.json", R"({"b": )" + first + R"(, "a": )" + second + "}");
        addFile("JSON columns", "a.json", R"({"text": ["A café, at last", "It was not good"], "label": [1, 0]})");
        addFile("pandas' columns", "a.json",
                R"({"text": {"9": "A café, at last", "10": "It was not good"}, "label": {"9": 1, "10": 0}})");
        addFile("pandas' split", "a.json",
                R"({"columns": ["label", "text"], "data": [[1, "A café, at last"], [0, "It was not good"]]})");
        addFile("JSON rows", "a.json", R"([["text", "label"], ["A café, at last", 1], ["It was not good", 0]])");
        addFile("null label", "a.jsonl", first + "\n{\"text\": \"x\", \"label\": null}\n" + second, "1, on line 2");
        addFile("NaN", "a.jsonl", first + R"({"text": "\\", "label": NaN, "x": [-Infinity, Infinity]})" + second,
                "no label: 1");
        addFile("missing text", "a.json", "[\n" + first + ",\n{\"label\": 1},\n" + second + "]",
                "no text: 1, on line 3");
    }
    void readsAFileAsPeopleSaveIt() { verifyFile(classifier, "A café, at last=1;It was not good=0;\n"); }

    void refusesWithTheCause_data() {
        addFileColumns();
        addFile("empty", "a.tsv", " \n", "is empty");
        addFile("only separators", "a.csv", ",,\n", "is empty");
        addFile("only a header", "a.tsv", "text\tlabel\n", "no example");
        addFile("no texts", "a.tsv", "text\tlabel\n\t1\n", "empty in every row");
        addFile("unknown text", "a.tsv", "a\tb\nx\t1\n", "--text-column");
        addFile("unknown labels", "a.tsv", "text\tstars\nx\t1\n", "'stars'. Choose their column (--label-column)");
        addFile("labels beside empty ones", "a.tsv", "text\tlabel\tgold\nx\t\t1\n", "--no-labels");
        addFile("two label columns", "a.csv", "text,label,Label\nx,1,0\n", "columns 2 and 3");
        addFile("unclear header", "a.csv", "good,pos\nbad,neg\n", "--header");
        addFile("example as header", "a.tsv", "Just fine\tjoy\nIt is bad.\tfear\n", "(--header no)");
        addFile("two texts, no header", "a.csv", "1,It is one.,It is two.\n", "column 2, 3");
        addFile("short row", "a.tsv", "text\tlabel\nok\t1\nshort\n", "line 3");
        addFile("long row", "a.csv", "label,text\n1,stray,comma\n", "line 2");
        addFile("long row, empty column", "a.csv", "label,text,\n1,stray,comma\n", "line 2");
        addFile("open quote", "a.csv", "text,label\nok,1\n\"never closed,0\n", "line 3: a cell opens with a quote");
        addFile("-1 and 1", "a.csv", "text,label\na,1\nb,-1\n", "line 3: the label -1 could be a class");
        addFile("-1, 0 and 1", "a.csv", "text,label\n" + repeated("a,-1\nb,0\nc,1\n", 5), "could be a class");
        addFile("Windows-1252", "a.tsv", "text\tlabel\nA caf\xE9\t1\n", "line 2: this is not UTF-8");
        addFile("label after prose", "a.txt", "Well, yes,1\nNo,1\n", "seems to hold a label");
        addFile("label after prose in a CSV", "a.csv", "Well, yes, 1\nNo, 1\n", "seems to hold a label");
        addFile("a comma in each text", "a.csv", "id,text\n1,Well, yes\n2,No, never\n3,So, there\n", "line 2");
        addFile("several fastText labels", "a.txt", "__label__a __label__b one\n", "holds 2 values");
        addFile("one bad byte", "a.tsv", "text\tlabel\nété\t1\ncaf\xE9\t1\n", "line 3: this is not UTF-8");
        addFile("UTF-16 without a mark", "a.tsv", utf16("text\tlabel\n", false), "line 1: a NUL byte");
        addFile("half a UTF-16 character", "a.tsv", "\xFF\xFE" + utf16("text\n", false) + "a", "line 2");
        addFile("cut JSONL", "a.jsonl", "{\"text\": \"a\"}\n{\"text\": \"b\"\n{}\n", "begins on line 2");
        addFile("several labels", "a.jsonl", R"({"text": "a", "label": [0, 2]})", "holds 2 values");
        addFile("words as a list", "a.jsonl", R"({"text": ["a", "b"], "label": 0})", "Join them");
        addFile("uneven columns", "a.json", R"({"text": ["a", "b"], "label": [0]})", "different rows");
        addFile("several splits", "a.json", R"({"train": [{"text": "a"}], "test": [{"text": "b"}]})", "several lists");
        addFile("cut TMX", "a.tmx", "<tmx>\n<body>\n<tu></body>", "line 3: this is not well-formed");
        addFile("other XML", "a.xml", "<?xml version='1.0'?><dataset/>", "no other XML");
        addFile("Parquet", "a.parquet", "x", "cannot be read as Parquet");
        addFile("Parquet by its bytes", "a.csv", "PAR1\x15\0"s, "cannot be read as Parquet");
        addFile("Arrow", "a.arrow", "x", "cannot be read as Arrow");
        addFile("cut workbook", "a.XLSX", "PK\x03\x04", "cannot be unpacked");
        addFile("old workbook", "a.xls", "\xD0\xCF\x11\xE0", "Save the sheet as .xlsx");
        addFile("7-Zip", "a.7z", "7z", "Unpack it");
        addFile("pickle", "a.pkl", "\x80\x04\x95", "to_parquet");
        addFile("Git LFS", "a.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
        addFile("deep JSON", "a.json", std::string(100'000, '['), "limit of 64 levels");
        addFile("deep XML", "a.tmx", "<tmx>" + repeated("<hi>", 100'000) + repeated("</hi>", 100'000) + "</tmx>",
                "limit of 64 levels");
        addFile("long line", "a.txt", std::string(DataLimits::textBytes + 1, 'a'), "bytes in one line");
        addFile("many columns", "a.csv", "text" + std::string(DataLimits::columns, ','), "limit of 10000 columns");
    }
    void refusesWithTheCause() { verifyFile(classifier, "refused: "); }

    void refusesAHugeFileUnread() {
        const Scratch scratch;
        const auto path = scratch.write("data.txt", "");
        fs::resize_file(path, DataLimits::fileBytes + 1);
        VERIFY_CONTAINS(refusalOf([&] { readDataset({path}, languageModel); }), "limit of 1 GiB");
    }

    void takesTheEncodingAndTheHeaderAsTold() {
        QCOMPARE(outcome(languageModel, "a.txt", "\xE4\xE0\n", {.encoding = "windows-1251"}), "да;\n");
        VERIFY_CONTAINS(outcome(languageModel, "a.txt", "a\n\xE4\n", {.encoding = "utf-8"}), "line 2");
        for (const auto* unknown : {"klingon", "UTF-8//IGNORE"})
            VERIFY_CONTAINS(outcome(languageModel, "a.txt", "a", {.encoding = unknown}), "no encoding");
        const std::string words = "good,pos\nbad,neg\n";
        DataOptions options{.textColumn = "1", .labelColumn = "2", .header = HeaderRow::Absent};
        QCOMPARE(outcome(classifier, "a.csv", words, options), "good=pos;bad=neg;\n");
        options.header = HeaderRow::Present;
        QCOMPARE(outcome(classifier, "a.csv", words, options), "bad=neg;\n");
        QCOMPARE(outcome(classifier, "a.csv", "Title\n" + words, {.textColumn = "good", .labelColumn = "pos"}).left(9),
                 "bad=neg;\n");
    }

    void saysWhenARowMayHaveBeenSwallowed() {
        VERIFY_CONTAINS(outcome(classifier, "a.tsv", "text\tlabel\n\"a\t0\nb\"\t1\n"), "line 2: a quote opens");
        VERIFY_CONTAINS(readTsv("text\tlabel\n\"a\nb\"\t1\n").notes.at(0).c_str(), "line 2");
    }

    void readsBackslashesOnlyWhereQuotesNeedThem() {
        const auto textOf = [](const char* name, const std::string& contents) {
            return readAs(classifier, name, replaceAll(contents, "'", "\"")).examples.at(0).text;
        };
        QCOMPARE(textOf("a.csv", "text,label\n'a \\'b\\', c\\\\ \\d',1"), "a \"b\", c\\ \\d");
        QCOMPARE(textOf("a.tsv", "'text'\t'label'\n'a \\'b\\''\t1\n"), "a \"b\"");
        QCOMPARE(textOf("a.csv", "text,label\n'C:\\',1\n"), "C:\\");
        QCOMPARE(textOf("a.jsonl", "{'text': 'say \\'NaN\\'', 'label': 1, 'x': NaN}"), "say \"NaN\"");
    }

    void readsGluesRaggedFiles() {
        QCOMPARE(outcome(classifier, "snli.tsv",
                         "sentence1\tsentence2\tlabel1\tlabel2\tgold_label\na\tb\tx\ty\tgold\nc\td\tx\tagreed\n"),
                 "a+b=gold;c+d=agreed;\n");
        const auto qqp =
            readTsv("id\tquestion1\tquestion2\tis_duplicate\n1\tcut\nhere\tb\t0\n" + repeated("2\ta\tb\t1\n", 200));
        QCOMPARE(qqp.examples.size(), 200U);
        VERIFY_CONTAINS(qqp.notes.at(0).c_str(), "too many cells: 2, the first on line 2");
        QCOMPARE(
            examplesOf(classifier, "cola.tsv", "gj\t1\t\tIt is fine.\ngj\t0\t*\tFine is it.\ngj\t1\t\tSo is this.\n"),
            "It is fine.=1;Fine is it.=0;So is this.=1;");
    }

    void keepsMinusOneWhereItIsListed() {
        const std::string table = "text,label\na,1\nb,-1\n";
        QCOMPARE(examplesOf(classifier, "a.csv", table, {.labels = {"-1", "1"}}), "a=1;b=-1;");
        QCOMPARE(examplesOf(classifier, "a.csv", table, {.labels = {"0", "1"}}), "a=1;");
    }

    void keepsJsonLabelsAsWritten() {
        QCOMPARE(examplesOf(classifier, "a.jsonl", R"({"text": "a", "label": true} {"text": "b", "label": 1.0})"),
                 "a=true;b=1.0;");
    }

    void readsDataWithoutLabels_data() {
        addFileColumns();
        addFile("GLUE test set", "a.tsv", "index\tgenre\tsentence\n0\tx\tYes, good\n1\tx\tNo, bad\n", "holds labels");
        addFile("all -1", "a.csv", "text,label\n\"Yes, good\",-1\n\"No, bad\",-1\n", "'label' holds no labels");
        addFile("plain text", "a.txt", "Yes, good\n\nNo, bad\n", "plain text without labels");
        addFile("typed CSV", "a.csv", "text\nYes, good\n\"No, bad\"\n", "read as one column");
        addFile("JSON texts", "a.json", R"(["Yes, good", "No, bad"])", "original model");
    }
    void readsDataWithoutLabels() { verifyFile(classifier, "Yes, good;No, bad;\n"); }

    void ignoresAnswersWhenTold() {
        const DataOptions options{.ignoresAnswers = true};
        QCOMPARE(examplesOf(classifier, "a.csv", "text,label,stars\na,1,5\nb,-,4\n", options), "a;b;");
        QCOMPARE(examplesOf(translator, "a.csv", "source,german\na,b\n", options), "a;");
        VERIFY_CONTAINS(outcome(translator, "a.csv", "source,german\na,b\n"), "may be in column 'german'");
        VERIFY_CONTAINS(outcome(translator, "a.txt", "One.\n"), "One.;\nThe file is plain text without references");
    }

    void readsTranslations_data() {
        addFileColumns();
        addFile("TSV", "a.tsv", "source\ttarget\nGo on.\tWeiter.\nStop!\tHalt!\n");
        addFile("summaries", "a.csv", "id,article,highlights\nx,Go on.,Weiter.\ny,Stop!,Halt!\n");
        addFile("source as origin", "a.csv", "source,text,target\nweb,Go on.,Weiter.\nweb,Stop!,Halt!\n", "'text'");
        addFile("Tatoeba", "a.txt", "Go on.\tWeiter.\tCC-BY 2.0 #1\nStop!\tHalt!\tCC-BY 2.0 #2\n", "answer from 2");
        addFile("TMX", "a.tmx", R"(<tmx version="1.4"><header srclang="en-GB"/><body>
            <tu><tuv xml:lang="de"><seg>Weiter<ph>&lt;br/></ph>.</seg></tuv>
                <tuv xml:lang="en-GB"><seg><hi>Go</hi> <bpt i="1">{\b </bpt>on<ept i="1">}</ept>.</seg></tuv></tu>
            <tu><tuv xml:lang="en-GB"><seg>Untranslated</seg></tuv></tu>
            <tu><tuv xml:lang="EN-GB"><note>x</note><seg>Stop&#33;</seg></tuv>
                <tuv xml:lang="DE"><seg><![CDATA[Halt!]]></seg></tuv></tu></body></tmx>)",
                "no reference: 1, on line 4");
    }
    void readsTranslations() { verifyFile(translator, "Go on.=Weiter.;Stop!=Halt!;\n"); }

    void asksForTheDirectionBetweenLanguages() {
        const std::string hub = R"({"translation": {"de": "Ja", "en": "Yes"}})";
        VERIFY_CONTAINS(outcome(translator, "a.jsonl", hub),
                        "'translation.de', 'translation.en'. Choose it (--text-column)");
        QCOMPARE(examplesOf(translator, "a.jsonl", hub, {.textColumn = "en"}), "Yes=Ja;");
        QCOMPARE(examplesOf(translator, "a.jsonl", hub, {.textColumn = "translation.de", .labelColumn = "EN"}),
                 "Ja=Yes;");
        const std::string tmx = "<?xml version='1.0' encoding='ISO-8859-2'?><tmx><header srclang='en'/><body><tu>"
                                "<tuv lang='en-US'><seg>Yes</seg></tuv><tuv lang='de'><seg>Ja</seg></tuv>"
                                "<tuv lang='pl'><seg>\xB3</seg></tuv></tu></body></tmx>";
        VERIFY_CONTAINS(outcome(translator, "a.tmx", tmx), "'de', 'pl'. Choose their column (--label-column)");
        QCOMPARE(examplesOf(translator, "a.tmx", tmx, {.textColumn = "pl", .labelColumn = "en"}), "ł=Yes;");
    }

    void readsSeveralReferences() {
        QCOMPARE(examplesOf(translator, "a.csv", "src,ref1,Ref 2\na,b,c\nd,,e\nf,,\n"), "a=b/c;d=e;f=;");
        QCOMPARE(examplesOf(translator, "a.csv", "src,x,y\na,b,c\n", {.labelColumn = "y,2"}), "a=c/b;");
        QCOMPARE(examplesOf(translator, "a.jsonl", R"({"source": "a", "references": ["b", "c"]})"), "a=b/c;");
        QCOMPARE(examplesOf(translator, "a.csv", "source,translation,reference\na,system,b\n"), "a=b;");
        const Scratch scratch;
        const DataOptions options{.references = {scratch.write("one", "b\t\n"), scratch.write("two", "\xEF\xBB\xBF"
                                                                                                     "c\r\n")}};
        QCOMPARE(outcome(translator, "a.en", "a\tb\n", options), "a\tb=b\t/c;\n");
        VERIFY_CONTAINS(outcome(translator, "a.txt", "source\ttarget\n", options), "refused");
    }

    void givesALanguageModelEachLineAsStored() {
        const std::string text = " = Title = \r\n\r\n \u00A0\r\none\ttwo\r\n\"So, text, it is\"\r\n";
        QCOMPARE(outcome(languageModel, "a.txt", text), " = Title = ;one\ttwo;\"So, text, it is\";\nRows left out "
                                                        "because they have no text: 2, the first on line 2.");
        QCOMPARE(examplesOf(maskedLanguageModelling(), "a.txt", text, {.limit = 2}), " = Title = ;one\ttwo;");
        QCOMPARE(outcome(languageModel, "a.txt", "Summary\nlone\rreturn\n"), "Summary;lone\rreturn;\n");
        QCOMPARE(outcome(languageModel, "a.txt", "a\t1\nb\t0\n"), "a\t1;b\t0;\n");
        QCOMPARE(outcome(languageModel, "a.txt", "Well, text, then\nmore\n"), "Well, text, then;more;\n");
        QCOMPARE(examplesOf(languageModel, "a.txt", "label\tsentence\n-\ta\n1\t \n"), "a;");
        QVERIFY(readAs(languageModel, "a.txt", "a", {.ignoresAnswers = true}).hasAnswers);
        VERIFY_CONTAINS(outcome(languageModel, "a.txt", "a", {.references = {"b"}}), "--ref");
    }

    void readsFromAPipe() {
        std::array<int, 2> ends{};
        QCOMPARE(::pipe(ends.data()), 0);
        const std::string table = "text,label\na,1\n";
        QCOMPARE(::write(ends[1], table.data(), table.size()), std::ssize(table));
        ::close(ends[1]);
        QCOMPARE(readDataset({concat("/dev/fd/", ends[0])}, classifier).examples.at(0).label, "1");
        ::close(ends[0]);
    }

    void previewsRowsColumnsAndLabels() {
        const auto preview =
            previewOf(classifier, "a.csv", "id,label,text\n" + repeated("7,b,x\n", 30) + "8,a,y\n9,-,z\n");
        QCOMPARE(preview.problem, "");
        QCOMPARE(join(preview.columns, " "), "id label text");
        QCOMPARE(preview.rows.size(), 20U);
        QCOMPARE(join(preview.rows[0], " "), "7 b x");
        QCOMPARE(preview.textColumn, 2);
        QCOMPARE(preview.answerColumn, 1);
        QCOMPARE(join(preview.labels, " "), "a b");
        QCOMPARE(preview.examples, 31);
        const Scratch scratch;
        const auto parallel = previewOf(translator, "a.en", "Yes\n", {.references = {scratch.write("a.de", "Ja\n")}});
        QCOMPARE(join(parallel.columns, " ") + join(parallel.rows.at(0), " "), "text a.deYes Ja");
    }

    void previewsATableWhoseColumnsMustBeChosen() {
        const auto unknown = previewOf(classifier, "a.csv", "x,y\nGood,1\n");
        VERIFY_CONTAINS(unknown.problem.c_str(), "--text-column");
        QCOMPARE(join(unknown.columns, " "), "x y");
        QCOMPARE(join(unknown.rows.at(0), "|"), "Good|1");
        QVERIFY(!unknown.textColumn);
        const auto unclear = previewOf(classifier, "a.csv", "good,pos\nbad,neg\n");
        QCOMPARE(join(unclear.columns, " "), "1 2");
        QCOMPARE(unclear.rows.size(), 2U);
    }

    void takesColumnsByNameOrNumberAndTheFirstRows() {
        const auto examples =
            readTsv("y\tx\n1\ta\n0\tb\n", {.textColumn = "X", .labelColumn = "1", .limit = 1}).examples;
        QCOMPARE(examples.size(), 1U);
        QCOMPARE(examples[0].text, "a");
        QCOMPARE(examples[0].label, "1");
    }

    void keepsEmptyLinesOfParallelFilesInPlace() {
        const Scratch scratch;
        const auto examples =
            readDataset({scratch.write("en", "one\n\nthree\u2028more\n"), {scratch.write("de", "eins\nzwei\n\n")}},
                        translation())
                .examples;
        QCOMPARE(examples.size(), 3U);
        QCOMPARE(examples[1].text, "");
        QCOMPARE(examples[1].references.at(0), "zwei");
        QCOMPARE(examples[2].references.at(0), "");
    }

    void blankLinesAfterTheLastReferenceDoNotHideAMissingLine() {
        const Scratch scratch;
        const auto pairsOf = [&scratch](const char* sources, const char* references) {
            return examplesAt({.path = scratch.write("en", sources), .references = {scratch.write("de", references)}},
                              translation());
        };
        QCOMPARE(pairsOf("a\nb\n", "A\nB\n\n \n"), "a=A;b=B;");
        VERIFY_CONTAINS(pairsOf("a\nc\n\n", "A\nB\nC\n\n"), "misaligned");
        VERIFY_CONTAINS(pairsOf("a\nb\nc\n", "A\nC\n\n\n"), "misaligned");
    }

    void refusesMisalignedFilesEvenUnderALimit() {
        const Scratch scratch;
        const DataOptions options{
            .path = scratch.write("en", "a\nb\nc\n"), .references = {scratch.write("de", "a\nb\n")}, .limit = 1};
        const auto message = refusalOf([&] { readDataset(options, translation()); });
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

REGISTER_SUITE(DatasetTest);

} // namespace headscope::test

#include "datasettest.moc"
