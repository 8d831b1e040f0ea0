#include "engine/analyses/attention/attentiongrid.h"
#include "engine/analyses/attention/inspectionjob.h"
#include "engine/core/strings.h"
#include "engine/io/files.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

const HeadId firstHead{{AttentionKind::Encoder, 0}, 0};

/// "[CLS] un ##kind =x", with weights in sixteenths.
AttentionRecord plantedRecord() {
    AttentionRecord record{.sourceTokens = {"[CLS]", "un", "##kind", "=x"},
                           .sourceWords = {{"[CLS]", 0, 1, false}, {"unkind", 1, 2}, {"=x", 3, 1}}};
    std::vector<float> weights{16, 0, 0, 0, 2, 4, 8, 2, 6, 1, 1, 8, 1, 2, 3, 10};
    for (auto& weight : weights)
        weight /= 16;
    record.attention[firstHead] = {4, 4, weights};
    return record;
}

std::vector<float> sixteenthsOf(const AttentionMap& map) {
    std::vector<float> sixteenths(map.weights().size());
    std::ranges::transform(map.weights(), sixteenths.begin(), [](float weight) { return weight * 16; });
    return sixteenths;
}

QString spelt(const std::vector<Word>& words) {
    QStringList texts;
    for (const auto& word : words)
        texts << QString::fromStdString(word.isContent ? word.text : '{' + word.text + '}');
    return texts.join('|');
}

Inspection inspect(const OpenRequest& open, InspectionRequest request, const std::string& off = {}) {
    BlockingSession session;
    const auto workspace = session.open(open);
    request.mask = maskOf(workspace, off);
    request.decoding.maxNewTokens = 12;
    return session.collect<Inspection>(createInspectionJob, workspace, request).back();
}

bool areEqual(const AttentionMap& first, const AttentionMap& second) {
    return first.keys == second.keys && std::ranges::equal(first.weights(), second.weights());
}

} // namespace

/// Words, hidden tokens and the original model's attention, in the engine and on the command line.
class AttentionTest : public QObject {
    Q_OBJECT

private slots:
    void sumsOverKeyPiecesAndAveragesOverQueryPieces() {
        const auto grid = gridOf(plantedRecord(), firstHead, {.mergesWords = true});
        QCOMPARE(spelt(grid.keys), "{[CLS]}|unkind|=x");
        QCOMPARE(sixteenthsOf(grid.map), (std::vector<float>{16, 0, 0, 4, 7, 5, 1, 5, 10}));
    }

    void hidesSpecialTokensWithoutRenormalising() {
        const auto tokens = gridOf(plantedRecord(), firstHead, {.hidesSpecial = true});
        QCOMPARE(spelt(tokens.queries), "un|##kind|=x");
        QCOMPARE(sixteenthsOf(tokens.map), (std::vector<float>{4, 8, 2, 1, 1, 8, 2, 3, 10}));
        VERIFY_CLOSE(hiddenShare(tokens), 3.0 / 16, 1e-9);
        const auto words = gridOf(plantedRecord(), firstHead, {true, true});
        QCOMPARE(sixteenthsOf(words.map), (std::vector<float>{7, 5, 5, 10}));
    }

    void subtractsOnlyMapsOfTheSameTokens() {
        auto other = plantedRecord();
        other.attention[firstHead] = {4, 4, std::vector(16, 0.25F)};
        const auto after = gridOf(plantedRecord(), firstHead, {});
        QCOMPARE(differenceOf(after, gridOf(other, firstHead, {}))->map.at(0, 0), 0.75F);
        other.sourceTokens.back() = "y";
        QVERIFY(!differenceOf(after, gridOf(other, firstHead, {})));
    }

    void poolsToTheLargestMagnitude() {
        std::vector weights(25, 0.125F);
        weights[1 * 5 + 4] = -0.5F;
        weights[4 * 5 + 0] = 0.25F;
        const AttentionMap map(5, 5, weights);
        QCOMPARE(sixteenthsOf(pooled(map, {0, 5, 0, 5}, 2, 2)), (std::vector<float>{2, -8, 4, 2}));
        QCOMPARE(sixteenthsOf(pooled(map, {1, 1, 3, 2}, 9, 9)), (std::vector<float>{2, -8}));
        QCOMPARE(spelt(coarsened(gridOf(plantedRecord(), firstHead, {}), 2).keys), "[CLS] … un|##kind … =x");
    }

    void writesNoLiveFormula() {
        CsvTable table;
        appendAttentionRows(table, firstHead, "after", gridOf(plantedRecord(), firstHead, {true, true}));
        QCOMPARE(toCsv({table.at(1)}), "enc.0.0,enc,0,0,after,1,unkind,3,'=x,0.3125\n");
    }

    void findsWordsInEveryKindOfVocabulary_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("words");
        const auto row = [](const char* name, const char* family, const char* text, const char* words) {
            QTest::newRow(name) << family << text << words;
        };
        row("WordPiece", "bert", "The unbelievable city, 日日!", "{[CLS]}|The|unbelievable|city|,|日|日|!|{[SEP]}");
        row("SentencePiece", "marian", "The unbelievable city, old.", "The|unbelievable|city|,|old|.|{</s>}");
        row("byte-level", "gpt2", "The unbelievable  café.\nשלום עולם", "The|unbelievable|café|.|↵|שלום|עולם");
        row("split ideographs", "gpt2", "a 日本語。です", "a|日|本|語|。|です");
        row("byte fallback", "gemma3", "unbelievable 日本 שלום", "{<bos>}|unbelievable|日|本|שלום");
        row("special in the text", "gpt2", "old<|endoftext|>new", "old|{<|endoftext|>}|new");
        row("mask", "roberta-mlm", "The <mask> is old", "{<s>}|The|<mask>|is|old|{</s>}");
    }

    void findsWordsInEveryKindOfVocabulary() {
        QFETCH(const QString, family);
        QFETCH(const QString, text);
        const auto inspection = inspect({Fixture(family).request.model}, {text.toStdString()});
        QTEST(spelt(inspection.sourceWords), "words");
        QCOMPARE(axisOf(inspection.sourceTokens, inspection.sourceWords, {}).size(), inspection.sourceTokens.size());
    }

    void marksThePrefixAndADecodersOpeningAsSpecial() {
        const auto t5 = inspect({.model = Fixture("t5").request.model, .prefix = "translate this, "}, {"The city"});
        QCOMPARE(spelt(t5.sourceWords), "{translate}|{this}|{,}|The|city|{</s>}");
        QVERIFY(spelt(t5.targetWords).startsWith("{<pad>}|"));
        VERIFY_CONTAINS(spelt(inspect(Fixture("nllb").request, {"The city"}).targetWords), "{</s>}|{deu_Latn}");
        QCOMPARE(spelt(inspect(Fixture("bart-classifier").request, {"The city"}).targetWords), "{</s>}|{<s>}|The|city");
    }

    void recordsTheOriginalModelAsItsOwnInspectionWould_data() { Fixture::addOneOfEachShape(); }

    void recordsTheOriginalModelAsItsOwnInspectionWould() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        const auto off = fixture.heads("enc.0.*");
        const std::string text = "The old city is unbelievable.";
        const auto dense = inspect(fixture.request, {text});
        const auto both = inspect(fixture.request, {.text = text, .wantsAttentionBefore = true}, off);
        const auto masked = inspect(fixture.request, {text}, off);
        QVERIFY(!masked.original);
        QCOMPARE(both.original->targetTokens, dense.targetTokens);
        QCOMPARE(both.targetTokens, masked.targetTokens);
        int changed = 0;
        for (const auto& [head, map] : dense.attention) {
            QVERIFY(areEqual(both.original->attention.at(head), map));
            QVERIFY(areEqual(both.attention.at(head), masked.attention.at(head)));
            changed += areEqual(both.attention.at(head), map) ? 0 : 1;
            const auto words = gridOf(both, head, {.mergesWords = true});
            VERIFY_CLOSE(hiddenShare(words), 0, 1e-5);
        }
        QVERIFY(changed > 0);
        // No head can change what its own layer attends to, so those maps are held once.
        const auto& [head, map] = *both.attention.begin();
        QCOMPARE(map.weights().data(), both.original->attention.at(head).weights().data());
    }

    void theCommandMergesHidesAndWritesBothModels() {
        const Scratch scratch;
        const QString command = "attention --model bert --text \"unbelievable city\" --heads enc.1.0 --json ";
        const auto dense = run(command).json();
        const auto json =
            run(command + "--off enc.0.* --words --hide-special --before --csv " + scratch.path("a.csv").c_str())
                .json();
        QCOMPARE(texts(json["tokens"]), (std::vector<std::string>{"unbelievable", "city"}));
        // From the first word's pieces to the last word's, which end before [SEP].
        const auto rows = dense["weights"]["enc.1.0"].items();
        const auto second = static_cast<std::size_t>(numbers(json["positions"]).at(1));
        QVERIFY(second > 2);
        double expected = 0;
        for (std::size_t query = 1; query < second; ++query)
            for (std::size_t key = second; key + 1 < rows.size(); ++key)
                expected += numbers(rows[query]).at(key) / static_cast<double>(second - 1);
        const auto weightIn = [](const Config& model) { return numbers(model["weights"]["enc.1.0"].items()[0]).at(1); };
        VERIFY_CLOSE(weightIn(json["before"]), expected, 1e-6);
        QVERIFY(std::abs(weightIn(json) - expected) > 1e-5);

        const auto lines = split(trimmed(readFile(scratch.path("a.csv"))), '\n');
        QCOMPARE(lines.size(), 9U);
        QCOMPARE(lines[0], "name,kind,layer,head,model,query_position,query,key_position,key,weight");
        QVERIFY(lines[2].starts_with(concat("enc.1.0,enc,1,0,before,1,unbelievable,", second, ",city,")));
        VERIFY_CLOSE(*parseNumber(split(lines[6], ',').back()), weightIn(json), 1e-7);
    }

    void patchesFromTheCorruptedPrompt() {
        const QString command = "attention --model gpt2 --text \"the old city\" --heads dec.1.0 --json ";
        const QString patched = command + "--off dec.0.* --ablation patch ";
        const auto lastRow = [](const QString& line) {
            return numbers(run(line).json()["weights"]["dec.1.0"].items().back());
        };
        const auto dense = lastRow(command);
        VERIFY_CLOSE(lastRow(patched + "--corrupted \"the old city\"").front(), dense.front(), 1e-5);
        QVERIFY(std::abs(lastRow(patched + "--corrupted \"the city old\"").front() - dense.front()) > 1e-4);
        VERIFY_CONTAINS(run(patched).errors, "--corrupted");
        VERIFY_CONTAINS(run(patched + "--corrupted a").errors, "as many tokens");
    }

    void refusesMapsThatWouldNotFitInMemory() {
        const auto answer = run({"attention", "--model", "t5", "--text", QString("old ").repeated(4000), "--max-length",
                                 "4000", "--max-new-tokens", "1", "--threads", "1", "--device", "cpu", "--before"},
                                1'200'000'000);
        VERIFY_CONTAINS(answer.errors, "heads on 4000 tokens needs about");
        QCOMPARE(answer.status, 2);
    }
};

REGISTER_SUITE(AttentionTest);

} // namespace headscope::test

#include "attentiontest.moc"
