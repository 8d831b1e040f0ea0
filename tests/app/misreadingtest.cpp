#include "engine/core/heldout.h"
#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "engine/io/files.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

QString refusalToRead(const fs::path& path, Task task = causalLanguageModelling(), DataOptions options = {}) {
    options.path = path;
    return refusalOf([&] { readDataset(options, task); });
}

std::string longText(int sentences) {
    std::vector<std::string> parts;
    for (const auto& line : readLines(fixtureFolder() / "bert.tsv"))
        if (std::ssize(parts) < sentences)
            parts.push_back(split(line, '\t').front());
    return join(parts, " ");
}

} // namespace

/// Nothing is scored as something it is not.
class MisreadingTest : public QObject {
    Q_OBJECT

private slots:
    void aFileOfAnotherTaskIsNeverScoredAsText() {
        for (const auto& [name, task] : {std::pair{"mmlu.csv", multipleChoice()},
                                         {"hub-arc.jsonl", multipleChoice()},
                                         {"query-choices-gold.jsonl", multipleChoice()},
                                         {"lambada.jsonl", lastWord()},
                                         {"alpaca.json", conversation()},
                                         {"messages.jsonl", conversation()},
                                         {"sharegpt.json", conversation()},
                                         {"blimp.jsonl", minimalPairs()}}) {
            const Scratch scratch;
            const fs::path path = casePath(name).toStdString();
            QCOMPARE(readDataset({.path = path}, causalLanguageModelling()).task->name, task->name);
            if (path.extension() != ".csv")
                QCOMPARE(readDataset({.path = scratch.write("data.txt", readFile(path))}, causalLanguageModelling())
                             .task->name,
                         task->name);
            VERIFY_CONTAINS(refusalOf([&path] { readDataset({.path = path}, maskedLanguageModelling()); }),
                            "causal language model");
        }
    }

    void aStructuredFileIsRefusedByName_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("contents");
        QTest::addColumn<QString>("format");

        for (const auto& [contents, format] :
             {std::pair{
                  "1\n00:00:01,000 --> 00:00:02,500\nWho is there?\n\n2\n00:00:03,000 --> 00:00:04,000\nOnly me.\n",
                  "subtitles"},
              {"(3 (2 We) (3 sing))\n(1 (2 They) (1 frown))\n", "parse trees"},
              {"(S (NP We) (VP sing)) .\n(S (NP They) (VP frown)) .\n", "parse trees"},
              {"1\tWe sing\n0\tThey go\n1\tIt rains\n0\tWe wait\n1\tAll is well\n", "tabs between cells"},
              {"we sing ||| wir singen\nthey dance ||| sie tanzen\n", "pairs around"},
              {R"({"goal": "How do I dry my hands well?", "sol1": "towel", "sol2": "fork"})", "multiple-choice"},
              {R"({"story": "She locked the door with her", "last_word": "key"})", "only a part"}})
            QTest::addRow("%s: %.9s", format, contents) << "data.txt" << contents << format;
    }
    void aStructuredFileIsRefusedByName() {
        QFETCH(QString, name);
        QFETCH(QString, contents);
        QFETCH(QString, format);
        const Scratch scratch;
        VERIFY_CONTAINS(refusalToRead(scratch.write(name.toStdString(), contents.toStdString())), format);
    }

    void oneColumnIsMeasuredWhereTheUserChoosesItAndProseThatMentionsAFormatIsProse() {
        QCOMPARE(readDataset({.path = casePath("lambada.jsonl").toStdString(), .textColumn = "context"},
                             causalLanguageModelling())
                     .examples.size(),
                 2U);
        const Scratch scratch;
        for (const auto* text : {"The msgid \"a\" is a key.\nIts <seg> tags go.\n(An aside.)\n",
                                 "We chose plan B\nThey chose plan O\nAll is well\n"})
            QCOMPARE(refusalToRead(scratch.write("a.txt", text)), "(no error)");
        const auto wide =
            scratch.write("wide.tsv", "1\ta\tb\tc\td\te\t3\tf\tWe sing\t0\n2\ta\tb\tc\td\te\t4\tf\tThey go\t1\n");
        QCOMPARE(refusalToRead(wide, classification(), {.textColumn = "9", .labelColumn = "10"}), "(no error)");
        QCOMPARE(
            refusalToRead(scratch.write("a.tsv", "a fine day\tO\nit rains here\tO\nwe go on\tB-x\n"), classification()),
            "(no error)");
    }

    void markupIsNeverScoredAsTranslations() {
        const Scratch scratch;
        const QString plain = scratch.write("plain.txt", "a\nb\n").c_str(),
                      records = scratch.write("out.txt", "{\"a\": 1}\n{\"a\": 2}\n").c_str();
        for (const auto& [files, format] :
             {std::pair{QString("--hyp %1 --ref %2").arg(plain, casePath("units.xlf")), "XLIFF"},
              {QString("--hyp %1 --ref %2").arg(plain, records), "JSON"}}) {
            const auto answer = run("score " + files);
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, format);
        }
    }

    void strayQuotesMergeNoRows() {
        const auto path = casePath("stray-quote.tsv").toStdString();
        QCOMPARE(readDataset({path}, classification()).examples.size(), 10U);
        const Scratch scratch;
        const auto last =
            scratch.write("last.tsv", "label\ttext\n0\t\"Never again\n1\ta fine day\n0\tso I said\"\n1\tall is well\n");
        QCOMPARE(readDataset({last}, classification()).examples.size(), 4U);
        const auto commas =
            scratch.write("a.csv", "text,label\n\"Never again,0\na fine day,1\nso I said\",0\nall is well,1\n");
        VERIFY_CONTAINS(refusalToRead(commas, classification()), "line 2: a quote opens here");
        const auto meant = scratch.write("b.csv", "text,label\n\"Well, then\nso I said\",0\nall is well,1\n");
        QCOMPARE(readDataset({meant}, classification()).examples.size(), 2U);
    }

    void noEncodingIsGuessedAndThePreviewShowsWhatAChoiceGives() {
        DataOptions options{casePath("cp1251.csv").toStdString()};
        const auto refusal = refusalToRead(options.path, classification());
        VERIFY_CONTAINS(refusal, "line 2");
        VERIFY_CONTAINS(refusal, "--encoding");
        options.encoding = "windows-1251";
        const auto preview = previewDataset(options, classification());
        VERIFY_CONTAINS(preview.notes.front().c_str(),
                        "line 2 has '" + QString(preview.rows.front().front().c_str()).left(5));
        QCOMPARE(QString(preview.rows.front().front().c_str()).front().script(), QChar::Script_Cyrillic);
        const Scratch scratch;
        const auto utf8 = scratch.write("a.txt", "Das Café ist zu.\n");
        VERIFY_CONTAINS(refusalToRead(utf8, causalLanguageModelling(), {.encoding = "windows-1252"}), "is UTF-8");
    }

    void aCausalModelPredictsEveryTokenOfALongTextOnce() {
        const Scratch scratch;
        const auto model = scratch.copyModel("llama");
        const auto data = scratch.write("long.txt", longText(12));
        BlockingSession engine;
        const auto whole = engine.open({.model = model, .data = {data}, .maxLength = 100'000});
        Scratch::patchJson(model / "config.json", R"({"max_position_embeddings": 32})");
        const auto windowed = engine.open({.model = model, .data = {data}});
        const auto predictionsIn = [](const WorkspaceHandle& set) {
            int count = 0;
            for (const auto& example : infoOf(set).examples)
                count += example.tokens - 1;
            return count;
        };
        const auto tokens = run({"tokenize", "--model", model.c_str(), "--json", "--text", longText(12).c_str()})
                                .json()["ids"]
                                .integers();
        QVERIFY(infoOf(windowed).examples.size() > 3);
        QCOMPARE(predictionsIn(windowed), std::ssize(tokens) - 1);
        QCOMPARE(predictionsIn(whole), predictionsIn(windowed));
        const auto cut = engine.open({.model = model, .data = {data}, .maxLength = 20});
        QCOMPARE(predictionsIn(cut), 19);
        QCOMPARE(overlapOf(infoOf(cut), textsOf(infoOf(windowed))).shared, 1);
        QCOMPARE(overlapOf(infoOf(windowed), textsOf(infoOf(cut))).shared, 1);

        const auto json = run({"eval", "--model", model.c_str(), "--data", data.c_str(), "--json", "--outputs",
                               scratch.path("out").c_str()})
                              .json();
        QCOMPARE(json["examples"].integer(), 1);
        QCOMPARE(json["windows"].integer(), std::ssize(infoOf(windowed).examples));
        QCOMPARE(readLines(scratch.path("out")).size(), 1U);
    }

    void aMaskedModelGetsItsFrameAroundEachWindow() {
        const Scratch scratch;
        BlockingSession engine;
        const auto set =
            engine.open({.model = fixtureFolder() / "bert-mlm", .data = {scratch.write("long.txt", longText(48))}});
        const auto ids =
            run({"tokenize", "--model", "bert-mlm", "--json", "--text", longText(48).c_str()}).json()["ids"].integers();
        int content = 0;
        for (const auto& example : infoOf(set).examples)
            content += example.tokens - 2;
        QVERIFY(infoOf(set).examples.size() > 1);
        QCOMPARE(content, std::ssize(ids) - 2);
    }

    void bleuSuitsTheScriptOfTheReferences() {
        const Scratch scratch;
        for (const auto& [output, reference, tokenizer] :
             {std::tuple{"我们今天在车站等下一班火车", "我们今天在车站等下一班汽车", "zh"},
              {"私たちは駅で次の電車を待っています", "私たちは駅で次のバスを待っています", "char"},
              {"우리는 역에서 다음 기차를 기다린다", "우리는 역에서 다음 기차를 기다립니다", "char"},
              {"Wir warten auf den Zug nach Bonn", "Wir warten auf den Zug nach Köln", "13a"}}) {
            const auto command =
                QString("score --json --hyp %1 --ref %2")
                    .arg(scratch.write("hyp", output).c_str(), scratch.write("ref", reference).c_str());
            const auto chosen = run(command);
            QCOMPARE(chosen.output, run(command + " --tokenize " + tokenizer).output);
            QVERIFY(chosen.json()["metrics"]["bleu"].number() > 50);
            QCOMPARE(chosen.errors.contains(QString("'%1'").arg(tokenizer)), QString(tokenizer) != "13a");
            BlockingSession engine;
            const auto set = engine.open(
                {.model = fixtureFolder() / "t5", .data = {scratch.write("src", "We wait."), {scratch.path("ref")}}});
            QCOMPARE(bleuTokenizerName(infoOf(set).bleuTokenizer), tokenizer);
        }
    }

    void theWeightsThatTheConfigNamesAreEvaluatedAndExported() {
        const Scratch scratch;
        const auto model = scratch.copyModel("distilbert");
        const auto lossOf = [](const fs::path& folder) {
            return run({"eval", "--json", "--data", "distilbert.tsv", "--model", folder.c_str()})
                .json()["metrics"]["loss"]
                .number();
        };
        run({"export", "--model", "distilbert", "--off", "enc.0.*", "--out", scratch.path("other").c_str()});
        fs::copy_file(scratch.path("other/model.safetensors"), model / "tuned.safetensors");
        Scratch::patchJson(model / "config.json", R"({"transformers_weights": "tuned.safetensors"})");
        QVERIFY(lossOf(model) != lossOf("distilbert"));
        QCOMPARE(lossOf(model), lossOf(scratch.path("other")));
        run({"export", "--model", model.c_str(), "--off", "enc.0.0", "--out", scratch.path("out").c_str()});
        QCOMPARE(lossOf(scratch.path("out")), lossOf(model));
    }

    void whereGenerateWouldDifferANoteSaysSo() {
        const Scratch scratch;
        const auto model = scratch.copyModel("t5");
        writeFileAtomically(model / "generation_config.json", R"({"num_beams": 4, "eos_token_id": 1})");
        const auto errors = run({"eval", "--model", model.c_str(), "--data", "t5.tsv", "--limit", "1"}).errors;
        VERIFY_CONTAINS(errors, "asks for 4 beams");
        VERIFY_CONTAINS(errors, "has no decoder_start_token_id");
    }

    void anEndlessLineIsCutBeforeItIsTokenised() {
        const Scratch scratch;
        std::string line;
        while (line.size() < 15 << 20)
            line += "thebridgeisclosed";
        const auto outputFor = [&](const std::string& text) {
            const auto answer = run({"eval", "--model", "marian", "--max-new-tokens", "6", "--data",
                                     scratch.write("a.txt", text).c_str(), "--outputs", scratch.path("out").c_str()},
                                    rlim_t{2} << 30);
            return answer.status == 0 ? readFile(scratch.path("out")) : answer.errors.toStdString();
        };
        QCOMPARE(outputFor(line), outputFor(line.substr(0, 20'000)));
        VERIFY_CONTAINS(run({"eval", "--model", "gpt2", "--data", scratch.write("b.txt", line).c_str()}).errors,
                        "line 1: The text has over 2 MiB");
    }

    void crossAttentionIsLabelledByTheTokenProducedAndTablesShowWholeCharacters() {
        const Scratch scratch;
        const auto csv = scratch.path("a.csv");
        const auto json = run({"attention", "--model", "t5", "--text", "We wait.", "--max-new-tokens", "5", "--heads",
                               "cross.*", "--json", "--csv", csv.c_str()})
                              .json();
        const auto read = texts(json["target_tokens"]), produced = texts(json["output_tokens"]);
        QCOMPARE(produced.size(), read.size());
        QVERIFY(std::equal(read.begin() + 1, read.end(), produced.begin()));
        VERIFY_CONTAINS(readLines(csv).at(1).c_str(), concat(",0,", produced.front(), ",0,").c_str());
        const auto table = run({"attention", "--model", "gpt2", "--text", "Grüße", "--heads", "dec.0.0"}).output;
        QVERIFY(table.contains("ü") && !table.contains("Ã"));
    }
};

REGISTER_SUITE(MisreadingTest);

} // namespace headscope::test

#include "misreadingtest.moc"
