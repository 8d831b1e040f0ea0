#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

using Strings = std::vector<std::string>;

Dataset readLaidOut(const std::string& name, const std::string& contents, DataOptions options = {},
                    Task task = causalLanguageModelling()) {
    const Scratch scratch;
    options.path = scratch.write(name, contents);
    return readDataset(options, task);
}

QString layoutRefusal(const std::string& name, const std::string& contents, const DataOptions& options = {},
                      Task task = causalLanguageModelling()) {
    return refusalOf([&] { readLaidOut(name, contents, options, task); });
}

std::string turnsOf(const Example& example) {
    Strings turns;
    for (const auto& [role, content] : example.messages)
        turns.push_back(concat(role, ": ", content));
    return join(turns, " | ");
}

} // namespace

/// How tables become questions, conversations, rankings and tagged words.
class LayoutsTest : public QObject {
    Q_OBJECT

private slots:
    void everySpellingOfAQuestionGivesTheSameExample() {
        const std::string second = R"({"question": "Q2", "choices": ["x", "y", "z"], "answer": )";
        for (
            const auto& [name, contents] : std::vector<std::pair<std::string, std::string>>{
                {"arc.jsonl",
                 R"({"question": "Why?", "choices": {"text": ["a", "b", "c"], "label": ["1", "2", "3"]}, "answerKey": "2"})"},
                {"ai2.jsonl",
                 R"({"question": {"stem": "Why?", "choices": [{"text": "a", "label": "A"}, {"text": "b", "label": "B"}, {"text": "c", "label": "C"}]}, "answerKey": "B"})"},
                {"zero.jsonl", R"({"question": "Why?", "choices": ["a", "b", "c"], "answer": 1})" + second + "0}"},
                {"one.jsonl", R"({"question": "Why?", "choices": ["a", "b", "c"], "answer": 2})" + second + "3}"},
                {"floats.jsonl", R"({"query": "Why?", "options": ["a", "b", "c"], "gold": 1.0})"},
                {"columns.csv", "Question,A,B,C,D,Answer\nWhy?,a,b,c,, b\n"},
                {"bare.csv", "Why?,a,b,c,B\nAnd how?,d,e,f,A\n"}}) {
            const auto data = readLaidOut(name, contents);
            const auto& example = data.examples.front();
            QVERIFY2(data.task == multipleChoice() && example.answer == 1, name.c_str());
            QCOMPARE(example.text, "Question: Why?\nAnswer:");
            QCOMPARE(example.choices, (Strings{"a", "b", "c"}));
        }
    }

    void anAnswerThatCouldMeanTwoChoicesOrNoneIsRefused() {
        VERIFY_CONTAINS(layoutRefusal("a.jsonl", R"({"question": "1+0?", "choices": ["1", "2", "3"], "answer": "1"})"),
                        "numbers or their texts");
        VERIFY_CONTAINS(layoutRefusal("a.jsonl", R"({"question": "Q", "choices": ["x", "y"], "answer": "E"})"),
                        "line 1: the answer 'E' names none");
        VERIFY_CONTAINS(layoutRefusal("a.jsonl", R"({"goal": "Q", "sol1": "x", "sol2": "y"})"), "(--ref,");
        VERIFY_CONTAINS(
            layoutRefusal("a.jsonl", R"({"article": "Long", "question": "Q", "options": ["x", "y"], "answer": "A"})"),
            "in this layout");
        VERIFY_CONTAINS(layoutRefusal("a.jsonl", R"({"question": "Q", "choices": ["x", "y"], "answer": "A"})", {},
                                      classification()),
                        "with a classifier");
        VERIFY_CONTAINS(layoutRefusal("a.txt", "One line.\n", {.task = DataTask::Letters}), "Leave out --task");
    }

    void questionsWithoutAHeaderAreFoundInUntidyFiles() {
        for (const auto* contents :
             {"Q1,x,y,z,B\nQ2,x,y,z,C\n", "Q1,x,y,z,b\nQ2,x,y,z,c\n", "Q1,x,y,z,B,\nQ2,x,y,z,C,\n",
              "Q1, x, y, z, B\nQ2, x, y, z, C\n", "Q1,x,y,z,B,seen\nQ2,x,y,z,C,seen\n",
              "My quiz,,,,\n,,,,\nQ1,x,y,z,B\nQ2,x,y,z,C\n"}) {
            const auto data = readLaidOut("a.csv", contents);
            QVERIFY2(data.task == multipleChoice() && data.examples.size() == 2, contents);
            QCOMPARE(data.examples[1].choices, (Strings{"x", "y", "z"}));
            QCOMPARE(data.examples[1].answer, 2);
        }
        VERIFY_CONTAINS(layoutRefusal("a.csv", "question,first,second,third,key\nQ1,x,y,z,B\nQ2,x,y,z,C\n"),
                        "multiple-choice");
    }

    void aMessagesPartsAreJoinedUnlessOneIsNoText() {
        const auto rowWith = [](const std::string& part) {
            return R"({"messages": [{"role": "user", "content": [)" + part +
                   R"(, {"type": "text", "text": "b"}]}, {"role": "assistant", "content": "c"}]})" + '\n';
        };
        const auto data =
            readLaidOut("a.jsonl", rowWith(R"({"type": "image"})") + rowWith(R"({"type": "text", "text": "a"})"));
        QCOMPARE(data.examples.size(), 1U);
        QCOMPARE(turnsOf(data.examples[0]), "user: ab | assistant: c");
    }

    void listsPrintedIntoCellsAreRead() {
        for (const auto* cell : {"['it\\'s', 'é\\n😀', None]", "[\"\"it's\"\"\n '\\xe9\\n\\U0001f600']",
                                 "[\"\"it's\"\", \"\"\\u00e9\\n\\ud83d\\ude00\"\", null]",
                                 "{'text': array([\"\"it's\"\", 'é\\n😀'], dtype=object), 'label': ['A', 'B']}"})
            QCOMPARE(
                readLaidOut("a.csv", concat("question,choices,answer\nQ,\"", cell, "\",B\n")).examples.at(0).choices,
                (Strings{"it's", "é\n😀"}));
        for (const auto* start : {"messages\n", ",messages\n0,"})
            QCOMPARE(
                turnsOf(readLaidOut(
                            "a.csv",
                            concat(start,
                                   "\"[{'role': 'user', 'content': 'a'}, {'role': 'assistant', 'content': 'b'}]\"\n"))
                            .examples.at(0)),
                "user: a | assistant: b");
        QCOMPARE(readLaidOut("a.tsv", "query\tpositive\tnegative\nq\t['a']\t['b', None, 'c']\n", {}, regression())
                     .examples.at(0)
                     .choices,
                 (Strings{"a", "b", "c"}));
        QCOMPARE(readLaidOut("a.tsv", "query\tpositive\tnegative\nq\t[1] a\t[deleted]\n",
                             {.header = HeaderRow::Present}, regression())
                     .examples.at(0)
                     .choices,
                 (Strings{"[1] a", "[deleted]"}));
        QCOMPARE(readLaidOut("a.tsv", "tokens\tner_tags\n['a' 'b']\t[0 3]\n", {}, tagging()).examples.at(0).tags,
                 (Strings{"0", "3"}));
        for (const auto& cell : Strings{"['a' ... 'b']", "['a\\ud800']", "['a]", std::string(100'000, '[') + ']'})
            VERIFY_CONTAINS(layoutRefusal("a.tsv", "tokens\ttags\n" + cell + "\t[0 3]\n",
                                          {.header = HeaderRow::Present}, tagging()),
                            "is not a whole one");
    }

    void aQuestionThatIsAmongTheShotsIsNotScored() {
        const Scratch scratch;
        const std::string table = "Q1,x,y,z,A\nQ2,x,y,z,B\nQ3,x,y,z,C\n";
        const auto data = readLaidOut("a.csv", table, {.shots = 2, .shotsFrom = scratch.write("solved.csv", table)});
        QCOMPARE(data.examples.size(), 1U);
        QCOMPARE(data.examples[0].answer, 2);
    }

    void choicesAreNeverDroppedForAConversation() {
        QCOMPARE(
            readLaidOut(
                "a.jsonl",
                R"({"question": "Q", "options": {"A": "w", "B": "x", "C": "y", "D": "z"}, "answer": "x", "answer_idx": "B"})")
                .examples.at(0)
                .answer,
            1);
        QCOMPARE(readLaidOut("a.csv", "input,A,B,C,D,target\nQ,w,x,y,z,(C)\n").examples.at(0).answer, 2);
        VERIFY_CONTAINS(
            layoutRefusal("a.jsonl", R"({"inputs": "Q", "targets": ["x"], "multiple_choice_targets": ["x", "y"]})"),
            "Name its columns question");
    }

    void everyPartOfAnInstructionIsRead() {
        QCOMPARE(
            turnsOf(readLaidOut("a.csv", ",prompt,completion\n0,a,b\n", {.header = HeaderRow::Present}).examples.at(0)),
            "user: a | assistant: b");
        QCOMPARE(
            turnsOf(
                readLaidOut(
                    "a.jsonl",
                    R"({"prompt": "c", "input": "d", "output": "e", "system_message": "s", "history": [["a", "b"]]})")
                    .examples.at(0)),
            "system: s | user: a | assistant: b | user: c\nd | assistant: e");
        QCOMPARE(
            turnsOf(readLaidOut("a.jsonl", R"({"ask": "a", "say": "b"})", {.textColumn = "ask", .labelColumn = "say"})
                        .examples.at(0)),
            "user: a | assistant: b");
    }

    void choosingTheTwoSentencesGivesMinimalPairs() {
        const auto data = readDataset({.path = casePath("blimp.jsonl").toStdString(),
                                       .rightColumn = "sentence_good",
                                       .wrongColumn = "sentence_bad"},
                                      causalLanguageModelling());
        QCOMPARE(data.task->name, minimalPairs()->name);
    }

    void hiddenScoresAreNone() {
        QVERIFY(!readLaidOut("a.csv", "sentence1,sentence2,label\na,b,-1.0\nc,d,-1.0\n", {}, embedding()).hasAnswers);
    }

    void aSpreadsheetsTotalIsNoPair() {
        QCOMPARE(readLaidOut("a.csv", "sentence1,sentence2,score\na,b,1\nc,d,2\nTotal,,3\n", {}, embedding())
                     .examples.size(),
                 2U);
    }

    void piqaTakesItsAnswersFromTheirOwnFile() {
        const Scratch scratch;
        const std::string row = R"({"goal": "Q", "sol1": "x", "sol2": "y"})"
                                "\n";
        const auto data = readLaidOut("a.jsonl", row + row, {.references = {scratch.write("labels.lst", "1\n0\n\n")}});
        QCOMPARE((std::array{data.examples[0].answer, data.examples[1].answer}), (std::array{1, 0}));
        VERIFY_CONTAINS(layoutRefusal("a.jsonl", row, {.references = {scratch.path("labels.lst")}}), "misaligned");
    }

    void shotsGoBeforeTheQuestionsOfTheirSubjectAndAreNotScored() {
        std::string table = "subject,question,A,B,C,answer\n";
        for (const char* row : {"old_art,q1", "law,q2", "old_art,q3", "law,q4"})
            table += concat(row, ",x,y,z,C\n");
        const auto data = readLaidOut("a.csv", table, {.task = DataTask::Letters, .shots = 1});
        QCOMPARE(data.examples.size(), 2U);
        const auto& turns = data.examples[0].preamble;
        QCOMPARE(turns.size(), 3U);
        QCOMPARE(turns[0].content, "The following are multiple choice questions (with answers) about old art.\n\n");
        QCOMPARE(turns[1].content + turns[2].content, "q1\nA. x\nB. y\nC. z\nAnswer:C");
        QCOMPARE(data.examples[0].text, "q3\nA. x\nB. y\nC. z\nAnswer:");
        VERIFY_CONTAINS(layoutRefusal("a.csv", table, {.shots = 4}), "leave none to score");
        VERIFY_CONTAINS(readLaidOut("a.txt", "One line.\n", {.shots = 1}).notes.at(0).c_str(), "play no part");
    }

    void conversationsEndWithTheirLastAnswer() {
        const std::string wanted = "system: Be brief. | user: Hi | assistant: Hello";
        for (
            const auto& row :
            {R"({"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}, {"role": "user", "content": "Bye"}]})",
             R"({"system": "Be brief.", "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]})",
             R"({"system": "Be brief.", "prompt": [{"role": "user", "content": "Hi"}], "completion": [{"role": "assistant", "content": "Hello"}]})",
             R"({"system": "Be brief.", "messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"role": "assistant", "content": [{"type": "text", "text": "Hello"}]}]})",
             R"({"system": "Be brief.", "instruction": "Hi", "input": "", "output": "Hello"})",
             R"({"system": "Be brief.", "prompt": "Hi", "completion": "Hello"})"}) {
            const auto data = readLaidOut("a.jsonl", row);
            QCOMPARE(turnsOf(data.examples.at(0)), wanted);
            QVERIFY(data.task->hasMessages && data.examples[0].text == "Hi" &&
                    data.examples[0].references == Strings{"Hello"});
        }
        VERIFY_CONTAINS(
            layoutRefusal(
                "a.jsonl",
                R"({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": null, "tool_calls": [{"function": {"name": "f"}}]}, {"role": "assistant", "content": "Done"}]})"),
            "Rows left out because");
    }

    void aWholeTextOrAChosenColumnIsMeasuredAlone() {
        const auto* row = R"({"instruction": "Say it.", "output": "It.", "text": "Say it. It."})";
        QCOMPARE(readLaidOut("a.jsonl", row).task, causalLanguageModelling());
        QCOMPARE(readLaidOut("a.jsonl", row, {.task = DataTask::Answers}).task, conversation());
        QCOMPARE(readLaidOut("a.jsonl", row, {.textColumn = "output"}).examples[0].text, "It.");
        const auto* passage = R"({"text": "She left the room"})";
        QCOMPARE(readLaidOut("lambada_test.jsonl", passage).examples[0].choices, Strings{"room"});
        QCOMPARE(readLaidOut("lambada_test.jsonl", passage, {.task = DataTask::Text}).task, causalLanguageModelling());
        QCOMPARE(readLaidOut("a.txt", "She left the room\n", {.task = DataTask::LastWord}).examples[0].text,
                 "She left the");
    }

    void rowsOfOneQueryAreOneRanking() {
        const auto* table = "query\tpassage\trelevance\nq one\ta b\t0\nq two\tc d\t0\nq one\te f\t2\nq two\tg h\t0\n";
        const auto data = readLaidOut("a.tsv", table, {}, regression());
        QCOMPARE(data.task, ranking());
        QCOMPARE(data.examples.size(), 1U);
        QCOMPARE(data.examples[0].choices, (Strings{"a b", "e f"}));
        QCOMPARE(data.examples[0].scores, (std::vector{0.0F, 2.0F}));
        VERIFY_CONTAINS(join(data.notes, " ").c_str(), "no passage is more relevant than another: 1, on line 3");
        QCOMPARE(readLaidOut("a.tsv", table, {.task = DataTask::Pairs}, regression()).examples.size(), 4U);
        const auto listed =
            readLaidOut("a.jsonl", R"({"query": "q", "positive": "a", "negative": ["b", "c"]})", {}, embedding());
        QCOMPARE(listed.task, rankingByCosine());
        QCOMPARE(listed.examples[0].scores, (std::vector{1.0F, 0.0F, 0.0F}));
    }

    void scoresAreNumbersOfEitherSignWithAPointOrAComma() {
        const auto data =
            readLaidOut("a.csv", "sentence1;sentence2;score\na b;c d;4,5\ne f;g h;-1\ni j;k l;NA\n", {}, embedding());
        QCOMPARE(data.examples.size(), 2U);
        QCOMPARE(data.examples[0].scores.at(0) + data.examples[1].scores.at(0), 3.5F);
        VERIFY_CONTAINS(layoutRefusal("a.csv", "premise,hypothesis,label\na b,c d,neutral\n", {}, embedding()),
                        "line 2: 'neutral' is no number");
        QVERIFY(!readLaidOut("a.csv", "text,label\na b,1\nc d,0\n", {}, embedding()).hasAnswers);
    }

    void aMissingLabelIsAClassOnlyWhereTheModelOrTheUserNamesIt() {
        const DataOptions options{.path = casePath("na.csv").toStdString()};
        QCOMPARE(readDataset(options, classification()).examples.size(), 8U);
        QCOMPARE(readDataset(options, classification(), {}, {"negative", "positive", "NA"}).examples.size(), 9U);
    }

    void everyWordNeedsItsTag() {
        const auto data = readDataset({.path = casePath("tagged.conll").toStdString()}, tagging());
        QCOMPARE(answerOf(data.examples.at(0)), "Lena/B-PER moved to Oslo/B-LOC .");
        VERIFY_CONTAINS(
            layoutRefusal("a.jsonl", R"({"tokens": ["a", "b", "c"], "ner_tags": ["O", "O"]})", {}, tagging()),
            "3 words have 2 tags");
        QVERIFY(!readLaidOut("a.txt", "Lena moved.\n", {}, tagging()).hasAnswers);
    }

    void thePreviewSaysWhatIsMeasuredOnWhichColumns() {
        const auto summaryOf = [](const char* name, Task task) {
            return previewDataset({.path = casePath(name).toStdString()}, task).summary;
        };
        QCOMPARE(summaryOf("hub-arc.jsonl", causalLanguageModelling()),
                 "Measures Accuracy and Normalised accuracy (multiple choice) on 4 examples, from 'question', "
                 "'choices.text' and 'answerKey'.");
        QCOMPARE(summaryOf("similar.tsv", embedding()),
                 "Measures Spearman and Pearson (embedding) on 4 examples, from 'sentence1', 'sentence2' and 'score'.");
        QCOMPARE(
            summaryOf("tagged.conll", tagging()),
            "Measures Entity F1, Accuracy and Loss (token classification) on 2 examples, from 'tokens' and 'tags'.");
    }
};

REGISTER_SUITE(LayoutsTest);

} // namespace headscope::test

#include "layoutstest.moc"
