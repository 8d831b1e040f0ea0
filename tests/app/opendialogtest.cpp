#include "app/gui/open/opendialog.h"
#include "app/gui/open/devicefields.h"
#include "app/gui/open/filedrop.h"
#include "app/gui/open/labeltable.h"
#include "app/gui/open/launchoptions.h"
#include "app/gui/open/previewtable.h"
#include "app/gui/state/paths.h"
#include "tests/support/driver.h"
#include "tests/support/mockhub.h"

#include <QListWidget>
#include <QMimeData>
#include <QSpinBox>

namespace headscope::test {
namespace {

std::string modelNamed(const char* family) {
    return fixtureFolder() / family;
}

void fillIn(Driver& user, const char* family, const fs::path& data) {
    user.shortcut(Qt::Key_O);
    user.enter("model", modelNamed(family));
    user.enter("data", data);
}

OpenRequest requestOf(Driver& user) {
    return user.find<OpenDialog>()->request();
}

QString previewHeader(Driver& user) {
    const auto* table = user.find<PreviewTable>();
    QStringList titles;
    for (int column = 0; column < table->columnCount(); ++column)
        titles << table->horizontalHeaderItem(column)->text();
    return titles.join('|');
}

void drop(Driver& user, QWidget* target, const std::vector<fs::path>& paths) {
    QList<QUrl> urls;
    for (const auto& path : paths)
        urls << QUrl::fromLocalFile(fromPath(path));
    QMimeData files;
    files.setUrls(urls);
    const auto actions = Qt::CopyAction | Qt::MoveAction;
    QDragEnterEvent enter({3, 3}, actions, &files, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(target, &enter);
    QVERIFY(enter.isAccepted());
    QDropEvent release({3, 3}, actions, &files, Qt::LeftButton, Qt::ShiftModifier);
    QApplication::sendEvent(target, &release);
    QCOMPARE(release.dropAction(), Qt::CopyAction);
    user.awaitPreviews();
}

void pickLabel(QTableWidget* table, int output, const QString& label) {
    table->scrollToItem(table->item(output, 1));
    QTest::mouseClick(table->viewport(), Qt::LeftButton, {}, table->visualItemRect(table->item(output, 1)).center());
    auto* box = qobject_cast<QComboBox*>(table->indexWidget(table->model()->index(output, 1)));
    QVERIFY(box && box->findText(label) >= 0);
    box->setCurrentIndex(box->findText(label));
    emit box->activated(box->currentIndex());
}

LaunchOptions launchedWith(const QStringList& arguments) {
    return parseLaunchOptions(arguments).value();
}

} // namespace

class OpenDialogTest : public QObject {
    Q_OBJECT

private slots:
    void choosesTheDeviceItsPrecisionAndTheCache() {
        DeviceFields fields({.device = "cuda:1", .cacheBytes = 300'000'000, .precision = Precision::Fp16});
        fields.offer({{"cuda:0", {precisions.begin(), precisions.end()}},
                      {"cuda:1", {precisions.begin(), precisions.end()}},
                      {"cpu", {Precision::Fp32, Precision::Int8}}});
        OpenRequest request;
        fields.fill(request);
        QVERIFY(request.device == "cuda:1" && request.precision == Precision::Fp16);
        QCOMPARE(request.cacheBytes, 300'000'000);

        auto* device = fields.findChild<QComboBox*>("device");
        QCOMPARE(device->count(), 4);
        QCOMPARE(device->itemText(0), "Automatic (CUDA:0)");
        QTest::keyClick(device, Qt::Key_End);
        fields.findChild<QSpinBox*>("cache")->setValue(-1);
        fields.fill(request);
        QVERIFY(request.device == "cpu" && !request.precision && !request.cacheBytes);
        auto* precision = fields.findChild<QComboBox*>("precision");
        QCOMPARE(precision->count(), 3);
        QTest::keyClick(precision, Qt::Key_End);
        QCOMPARE(precision->currentText(), "Fast (int8)");
        fields.fill(request);
        QVERIFY(request.precision == Precision::Int8);
    }

    void offersTheTranslationBesideASourceAndItsPrefix() {
        const Scratch scratch;
        const auto model = scratch.copyModel("t5");
        Scratch::patchJson(
            model / "config.json",
            R"({"task_specific_params": {"a": {"prefix": "translate English to French: "}, "b": {"prefix": "translate English to German: "}}})");
        const auto reference = scratch.write("news.en-de.de", "Haus\n");
        for (const auto* name : {"news.en-de.gz", "other.de"})
            scratch.write(name, "No reference.\n");
        Driver user;
        user.press("goalAudit");
        user.enter("model", model);
        user.enter("data", scratch.write("news.en-de.en", "house\n"));
        QCOMPARE(user.window.findChildren<QPushButton*>("offeredReference").size(), 1);
        user.press("offeredReference");
        user.awaitPreviews();
        user.accept();
        QCOMPARE(user.info().request.data.references, std::vector{reference});
        QCOMPARE(user.info().request.prefix, "translate English to German: ");
    }

    void theWelcomePageListsTheModelsThatAreCached() {
        const Scratch scratch;
        const std::string commit(40, 'a');
        for (const std::string folder : {"models--owner--tiny", "models--owner--unfinished", "datasets--owner--rows"}) {
            fs::create_directories(scratch.path(folder) / "refs");
            fs::create_directories(scratch.path(folder) / "snapshots" / commit);
            scratch.write(folder + "/refs/main", commit);
        }
        fs::copy(fixtureFolder() / "bert", scratch.path("models--owner--tiny/snapshots") / commit);
        qputenv("HF_HUB_CACHE", scratch.path().c_str());
        const auto tidy = qScopeGuard([] { qunsetenv("HF_HUB_CACHE"); });
        Driver user;
        auto* list = user.find<QListWidget>("cachedModels");
        QCOMPARE(list->count(), 1);
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualItemRect(list->item(0)).center());
        user.awaitPreviews();
        user.accept();
        QVERIFY2(user.desk().document.info(), qPrintable(user.message()));
        QCOMPARE(user.info().request.model, "owner/tiny");
    }

    void opensOnTheChosenDeviceAndNamesAnInexactPrecision() {
        Driver user;
        user.window.prefill(launchedWith({"--device", "cpu", "--precision", "bf16", "--cache", "7"}).request);
        fillIn(user, "bert", Fixture("bert").request.data.path);
        QTRY_VERIFY(user.choices("device").front().startsWith("Automatic ("));
        user.accept();
        QCOMPARE(user.info().request.device, "cpu");
        QCOMPARE(user.info().request.cacheBytes, 7'000'000);
        QCOMPARE(user.find<QToolButton>("modelMenu")->text(), "bert · bf16");
    }

    void namesTheModelsTaskOrItsRefusal() {
        Driver user;
        user.press("open");
        user.enter("model", modelNamed("bert"));
        VERIFY_CONTAINS(user.text("modelStatus"), "classification · 3 labels");

        const Scratch scratch;
        const auto answerer = scratch.copyModel("bert");
        Scratch::patchJson(answerer / "config.json", R"({"architectures": ["BertForQuestionAnswering"]})");
        user.find<QLineEdit>("model")->setText(fromPath(answerer));
        QVERIFY(!user.text("modelStatus").contains("3 labels"));
        user.awaitPreviews();
        VERIFY_CONTAINS(user.text("modelStatus"), "BertForQuestionAnswering");
    }

    void asksTheHubOnlyOnceTypingStopsAndForNoWeights() {
        MockHub hub(fixtureFolder() / "t5");
        Driver user;
        user.press("open");
        for (const char letter : std::string(MockHub::model)) {
            QTest::keyClick(user.find<QLineEdit>("model"), letter);
            QTest::qWait(250);
        }
        QTRY_VERIFY_WITH_TIMEOUT(user.text("modelStatus").contains("translation"), patience);
        for (const auto& request : hub.requests)
            VERIFY_CONTAINS(QString(request.path), "acme/tiny/");
        QVERIFY(hub.weightDownloads().empty());
    }

    void showsOnlyWhatTheTaskUses_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("shown");
        QTest::newRow("classifier") << "bert"
                                    << "textColumn pairColumn answerColumn labels";
        QTest::newRow("translator") << "t5"
                                    << "prefix bleuTokenizer textColumn answerColumn";
        QTest::newRow("multilingual") << "nllb"
                                      << "prefix sourceLanguage bleuTokenizer textColumn answerColumn";
        QTest::newRow("causal") << "gpt2"
                                << "startToken textColumn wrongColumn";
        QTest::newRow("masked") << "roberta-mlm"
                                << "textColumn wrongColumn";
    }

    void showsOnlyWhatTheTaskUses() {
        QFETCH(const QString, family);
        QFETCH(const QString, shown);
        const Scratch scratch;
        Driver user;
        fillIn(user, qPrintable(family), scratch.write("a.tsv", "text\tlabel\ttarget\nthe city\t1\tdie Stadt\n"));
        QStringList seen{"prefix",     "sourceLanguage", "bleuTokenizer", "startToken",  "references",
                         "textColumn", "pairColumn",     "answerColumn",  "wrongColumn", "labels"};
        seen.removeIf([&](const QString& name) { return !user.sees(name); });
        QCOMPARE(seen.join(' '), shown);

        const auto* revision = user.find<QDialog>()->findChild<QWidget*>("revision");
        QVERIFY(!revision->isVisible());
        user.press("moreOptions");
        QTest::qWait(20);
        QVERIFY(revision->isVisible());
        QVERIFY(user.find<QDialog>()->width() <= 1366 && user.find<QDialog>()->height() <= 700);
    }

    void previewsRowsAndTakesTheUsersColumns() {
        const Scratch scratch;
        Driver user;
        fillIn(user, "bert", scratch.write("odd.csv", "id,left,right,verdict\n7,<b>a</b>,b,0\n8,c,d,1\n9,e,f,\n"));
        QCOMPARE(user.find<PreviewTable>()->item(0, 1)->text(), "<b>a</b>");
        user.choose("textColumn", "left");
        user.choose("pairColumn", "right");
        user.choose("answerColumn", "verdict");
        QCOMPARE(previewHeader(user), "id|Text: left|Second text: right|Label: verdict");
        VERIFY_CONTAINS(
            user.text("dataStatus"),
            "Measures Accuracy and Loss (classification) on 2 examples, from 'left', 'right' and 'verdict'.");
        user.accept();
        QCOMPARE(user.info().examples.size(), 2U);
        QCOMPARE(user.info().examples.back().pair.value_or(""), "d");

        user.shortcut(Qt::Key_O);
        user.awaitPreviews();
        QCOMPARE(user.find<QComboBox>("pairColumn")->currentText(), "right");
        user.choose("answerColumn", "None");
        QVERIFY(!user.sees("labels"));
        user.accept();
        QVERIFY(!user.info().hasAnswers);
        QCOMPARE(user.info().examples.size(), 3U);
    }

    void marksAStalePreviewAndForgetsOneFilesColumnsForTheNext() {
        const Scratch scratch;
        Driver user;
        fillIn(user, "bert", scratch.write("one.tsv", "text\tother\tlabel\na\tb\t0\n"));
        user.choose("textColumn", "other");
        user.find<QLineEdit>("data")->setText(fromPath(scratch.path("missing.tsv")));
        QVERIFY(!user.find<PreviewTable>()->isEnabled());
        QCOMPARE(user.text("dataStatus"), "Reading the file…");
        user.awaitPreviews();
        VERIFY_CONTAINS(user.text("dataStatus"), "missing.tsv");
        QCOMPARE(user.find<PreviewTable>()->rowCount(), 0);

        user.enter("data", scratch.write("two.tsv", "text\tother\tlabel\nc\td\t0\n"));
        QVERIFY(user.find<PreviewTable>()->isEnabled());
        QCOMPARE(previewHeader(user), "Text|other|Label");
    }

    void readsWithTheChosenHeaderAndEncoding() {
        const Scratch scratch;
        Driver user;
        fillIn(user, "bert", scratch.write("old.tsv", "\xE4\xE0\t0\n\xED\xE5\xF2\t1\n"));
        user.choose("encoding", "windows-1251");
        user.choose("header", "Column names");
        user.choose("textColumn", "да");
        user.choose("answerColumn", "0");
        VERIFY_CONTAINS(user.text("dataStatus"), " on 1 example,");
        user.choose("header", "An example");
        VERIFY_CONTAINS(user.text("dataStatus"), " on 2 examples,");
        user.accept();
        QCOMPARE(user.info().examples.front().text, "да");
    }

    void mapsTheDataLabelsToOutputsForOneModelOnly() {
        const Scratch scratch;
        Driver user;
        fillIn(user, "bert", scratch.write("a.tsv", "text\tlabel\na\tyes\nb\tno\nc\tyes, but\n"));
        QVERIFY(requestOf(user).data.labels.empty());
        VERIFY_CONTAINS(user.text("labelStatus"), "Unmatched labels: 3");
        pickLabel(user.find<QTableWidget>("labels"), 0, "no");
        pickLabel(user.find<QTableWidget>("labels"), 1, "yes, but");
        pickLabel(user.find<QTableWidget>("labels"), 2, "yes");
        user.accept();
        QCOMPARE(user.info().request.data.labels, (Texts{"no", "yes, but", "yes"}));

        user.shortcut(Qt::Key_O);
        user.awaitPreviews();
        QCOMPARE(requestOf(user).data.labels.size(), 3U);
        user.enter("model", modelNamed("distilbert"));
        QVERIFY(requestOf(user).data.labels.empty());
    }

    void swapsTwoOf77LabelsInOneStep() {
        Texts outputs, labels;
        for (int output = 0; output < 77; ++output) {
            outputs.push_back("INTENT_" + std::to_string(output));
            labels.push_back("intent_" + std::to_string(output));
        }
        LabelTable table;
        table.setNames(outputs, labels);
        table.show();
        QVERIFY(table.mapping().empty());
        QVERIFY(table.minimumSizeHint().height() < 200);
        pickLabel(table.findChild<QTableWidget*>(), 76, "intent_3");
        std::swap(labels[3], labels[76]);
        QCOMPARE(table.mapping(), labels);
        QTest::mouseClick(table.findChild<QPushButton*>("resetLabels"), Qt::LeftButton);
        QVERIFY(table.mapping().empty());

        std::ranges::sort(labels);
        table.setNames(outputs, labels);
        QTest::mouseClick(table.findChild<QPushButton*>("sortLabels"), Qt::LeftButton);
        QCOMPARE(table.mapping(), labels);
    }

    void offersPrefixesToTheLetterAndLeavesThemBehind() {
        const Scratch scratch;
        const auto t5 = scratch.copyModel("t5");
        Scratch::patchJson(t5 / "config.json", R"({"task_specific_params": {"sum": {"prefix": "summarize: "}}})");
        Driver user;
        user.press("open");
        user.enter("model", t5);
        QCOMPARE(requestOf(user).prefix, "");
        user.choose("prefix", "summarize");
        user.choose("bleuTokenizer", "char");
        user.accept();
        QCOMPARE(user.info().request.prefix, "summarize: ");
        QCOMPARE(user.info().request.bleuTokenizer, BleuTokenizer::Character);

        for (const char* other : {"marian", "bert"}) {
            drop(user, &user.window, {modelNamed(other)});
            QCOMPARE(requestOf(user).prefix, "");
            user.find<QDialog>()->reject();
        }
    }

    void offersAMultilingualModelsLanguages() {
        Driver user;
        fillIn(user, "nllb", {});
        user.choose("sourceLanguage", "eng_Latn");
        user.choose("targetLanguage", "deu_Latn");
        user.accept();
        QCOMPARE(user.info().request.modelOptions.targetLanguage, "deu_Latn");
        VERIFY_CONTAINS(user.description(), "eng_Latn → deu_Latn");
    }

    void takesDroppedFilesOnEveryPage() {
        const Scratch scratch;
        const auto source = scratch.write("news.en-de.en", "the city\n");
        const auto first = scratch.write("news.en-de.de", "die Stadt\n");
        const auto second = scratch.write("other.txt", "eine Stadt\n");
        Driver user;
        drop(user, user.find<QAbstractButton>("open"), {fixtureFolder() / "marian/model.safetensors"});
        QCOMPARE(requestOf(user).model, modelNamed("marian"));
        drop(user, user.find<QLineEdit>("model"), {first, source});
        drop(user, user.find<QListWidget>("references")->viewport(), {second});
        user.accept();
        QCOMPARE(user.info().examples.front().references, (Texts{"die Stadt", "eine Stadt"}));

        drop(user, user.find<QLineEdit>("sentenceSearch"), {second, first});
        QCOMPARE(requestOf(user).data.path, second);
        user.press("swapReference");
        QCOMPARE(requestOf(user).data.path, first);
        QCOMPARE(requestOf(user).data.references, std::vector{second});
        user.press("removeReference");
        user.accept();
        QCOMPARE(user.info().request.model, modelNamed("marian"));
        QVERIFY(!user.info().hasAnswers);
    }

    void tellsATestSetInAModelsFolderFromTheModelsFiles() {
        const auto folder = toQString(modelNamed("distilbert"));
        const auto files = sortDroppedFiles({folder + "/test.ref0", folder + "/vocab.txt", folder + "/test.json"});
        QCOMPARE(files.model, folder);
        QCOMPARE(files.data, folder + "/test.json");
        QCOMPARE(files.references, QStringList{folder + "/test.ref0"});
    }

    void tellsADataSetsFolderFromAModels() {
        const QString model = (fixtureFolder() / "bert").c_str(),
                      data = (fixtureFolder().parent_path() / "datafiles/saved/test").c_str();
        const auto files = sortDroppedFiles({data, model});
        QCOMPARE(files.model, model);
        QCOMPARE(files.data, data);
    }

    void carriesEveryFlagIntoTheDialog() {
        const auto flags = QString("--revision v2 --tokenizer /t --base /b --source-lang en --target-lang de "
                                   "--max-length 64 --tokenize zh --header no --encoding latin1 --limit 9 --data d "
                                   "--ref r1 --ref r2 --text-column 2 --pair-column p --label-column l --labels a,b");
        const auto launched = launchedWith(flags.split(' ') << "--prefix"
                                                            << "say: ")
                                  .request;
        Driver user;
        user.window.prefill(launched);
        user.press("open");
        user.awaitPreviews();
        QCOMPARE(user.find<QSpinBox>("maxLength")->value(), 64);
        for (const auto& request : {launched, requestOf(user)}) {
            QVERIFY(request.modelOptions == (ModelOptions{"v2", "/t", "/b", "en", "de"}));
            QVERIFY(request.data ==
                    (DataOptions{"d", {"r1", "r2"}, "2", "p", "l", {"a", "b"}, 9, HeaderRow::Absent, "latin1"}));
            QCOMPARE(request.prefix, "say: ");
            QCOMPARE(request.maxLength, 64);
            QCOMPARE(request.bleuTokenizer, BleuTokenizer::Chinese);
        }
        QVERIFY(launchedWith({"--no-labels"}).request.data.ignoresAnswers);
    }

    void choosesAContrastsColumnsAndTheStartToken() {
        const Scratch scratch;
        Driver user;
        fillIn(user, "gpt2", scratch.write("a.tsv", "prompt\tyes\tno\tcorrupted\nIt is in\tthe\ta\tIt is to\n"));
        user.choose("rightColumn", "yes");
        VERIFY_CONTAINS(user.text("dataStatus"), "“Wrong answer”");
        user.choose("wrongColumn", "no");
        QCOMPARE(previewHeader(user), "Prompt|Right: yes|Wrong: no|Corrupted");
        VERIFY_CONTAINS(user.choices("startToken").front(), "do not read <|endoftext|>");
        user.choose("startToken", "Read <|endoftext|>");
        user.accept();
        QVERIFY(user.info().hasCorruptedPrompts());
        QCOMPARE(user.info().request.startToken, StartToken::Add);

        user.shortcut(Qt::Key_O);
        user.enter("model", modelNamed("bert-mlm"));
        user.choose("rightColumn", "None");
        user.accept();
        QVERIFY(user.info().task->fillsMasks && !user.info().hasContrasts());
    }

    void carriesAContrastsFlagsIntoTheDialog() {
        const auto flags = QString("--start-token no --data d --right-column a --wrong-column b --corrupted-column c");
        Driver user;
        user.window.prefill(launchedWith(flags.split(' ')).request);
        user.press("open");
        const auto request = requestOf(user);
        QCOMPARE(request.data.rightColumn + request.data.wrongColumn + request.data.corruptedColumn, "abc");
        QCOMPARE(request.startToken, StartToken::Omit);
    }

    void refusesAFlagsBadValueByName() {
        for (const char* flag : {"--header", "--start-token", "--tokenize", "--max-length", "--limit", "--off"})
            VERIFY_CONTAINS(refusalOf([flag] { launchedWith({flag, "-3"}); }), flag);
    }
};

REGISTER_SUITE(OpenDialogTest);

} // namespace headscope::test

#include "opendialogtest.moc"
