#include "engine/data/conllu.h"
#include "engine/text/wordalignment.h"
#include "tests/support/fixture.h"
#include "tests/support/parses.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

std::vector<ParsedSentence> parse(const std::string& contents, std::vector<std::string> notes = {}) {
    return readConllu(Scratch().write("parse.conllu", contents), notes);
}

QString wordsOf(const ParsedSentence& sentence) {
    QStringList words;
    for (const auto& [begin, end] : sentence.words)
        words << sentence.text.substr(begin, end - begin).c_str();
    return words.join('|');
}

QString dependenciesOf(const ParsedSentence& sentence) {
    QStringList links;
    for (const auto& [dependent, governor, relation] : sentence.dependencies)
        links << concat(dependent, ' ', relation, ' ', governor).c_str();
    return links.join(", ");
}

/// Each word's tokens, decoded and without spaces. Words are separated by spaces, or by bars that the text lacks.
QString aligned(const Tokenizer& tokenizer, const std::string& prefix, const std::string& marked) {
    std::string text;
    std::vector<std::size_t> ends;
    for (const char byte : marked + '|') {
        if (byte == ' ' || byte == '|')
            ends.push_back(text.size());
        if (byte != '|')
            text += byte;
    }
    const auto ids = contentOf(tokenizer.encode(text, {.prefix = prefix}));
    const auto wordOfToken = alignWords(tokenizer, prefix, text, ends);
    std::vector<std::string> words(ends.size());
    const auto pieces = tokenizer.shownPieces(ids, Side::Source);
    for (std::size_t token = 0; token < ids.size(); ++token)
        words.at(wordOfToken.at(token)) += pieces[token];
    return QString(join(words, "|").c_str()).remove(QChar(0x2581)).remove("##").toLower();
}

} // namespace

class ConlluTest : public QObject {
    Q_OBJECT

private slots:
    void readsWordsRelationsAndSpacing() {
        const auto text = conllu({"# sent_id = 1", "1 It 3 nsubj:pass", "2 was 3 aux", "3 sold 0 root SpaceAfter=No",
                                  "3.1 bought _ _", "4 . 3 punct"}) +
                          conllu({"1 Buy 0 root", "2 it 1 dobj Gloss=x|SpaceAfter=No", "3 ! _ _"});
        for (const auto& contents : {text, "\xEF\xBB\xBF" + replaceAll(text, "\n", "\r\n"), trimmed(text)}) {
            const auto sentences = parse(contents);
            QCOMPARE(sentences.size(), 2U);
            QCOMPARE(sentences[0].text, "It was sold.");
            QCOMPARE(wordsOf(sentences[0]), "It|was|sold|.");
            QCOMPARE(dependenciesOf(sentences[0]), "0 nsubj 2, 1 aux 2, 3 punct 2");
            QCOMPARE(sentences[1].text, "Buy it!");
            QCOMPARE(sentences[1].line, 8);
            QCOMPARE(dependenciesOf(sentences[1]), "1 obj 0");
        }
    }

    void splitsAContractionOnlyWhereTheTextSpellsItsParts() {
        const auto sentence = parse(conllu({"1-2 don't _ _", "1 do 3 aux", "2 n't 3 advmod", "3 go 0 root",
                                            "4-5 zum _ _ SpaceAfter=No", "4 zu 5 case", "5 dem 3 obj", "6 ! 3 punct"}))
                                  .front();
        QCOMPARE(sentence.text, "don't go zum!");
        QCOMPARE(wordsOf(sentence), "do|n't|go|zum|!");
        QCOMPARE(dependenciesOf(sentence), "0 aux 2, 1 advmod 2, 3 obj 2, 4 punct 2");
    }

    void takesTheTextCommentIfItHasTheSameWords() {
        const Scratch scratch;
        std::vector<std::string> notes;
        const auto contents =
            conllu({"# text = Go\u00A0on=up", "# text_en = Other", "1 Go 0 root", "2 on=up 1 advmod"}) +
            conllu({"# text = Go away now", "1 Go 0 root", "2 now 1 advmod"});
        const auto sentences = readConllu(scratch.write("a.conllu", contents), notes);
        QCOMPARE(sentences[0].text, "Go\u00A0on=up");
        QCOMPARE(wordsOf(sentences[0]), "Go|on=up");
        QCOMPARE(sentences[1].text, "Go now");
        QCOMPARE(notes.size(), 1U);
        VERIFY_CONTAINS(notes[0].c_str(), "1 (the first on line 7)");
    }

    void namesTheFileAndLineOfBadInput() {
        const std::vector<std::pair<std::string, const char*>> cases{
            {"", "parse.conllu has no sentence"},
            {"# text = a\n", "parse.conllu has no sentence"},
            {"\nA plain sentence.\n", "parse.conllu, line 2: 'A plain sentence.' has 1 column,"},
            {conllu({"1 a 0 root", "1 b 0 root"}), "line 2: the id is '1' where word 2"},
            {conllu({"one a 0 root"}), "line 1: the id is 'one'"},
            {conllu({"1-0 a _ _"}), "line 1: the id is '1-0'"},
            {conllu({"1-2 ab _ _", "1 a 0 root", "2-3 bc _ _"}), "line 3: the id is '2-3'"},
            {conllu({"1-2000000000 ab _ _", "1 a 0 root"}), "line 1: this token goes up to word 2000000000"},
            {conllu({"1 a 0 root", "2 b 3 obj"}), "line 2: the head is word 3"},
            {conllu({"1 a -1 root"}), "line 1: the head is '-1'"},
            {conllu({"1  0 root"}), "line 1: the word is empty"}};
        for (const auto& bad : cases)
            VERIFY_CONTAINS(refusalOf([&] { parse(bad.first); }), bad.second);
    }

    void everyTokenizersPiecesSpellTheirWords_data() { Fixture::addFamilies(); }
    void everyTokenizersPiecesSpellTheirWords() {
        QFETCH(const QString, family);
        const auto request = Fixture(family).request;
        const auto& languages = request.modelOptions;
        const auto tokenizer = Tokenizer::load(request.model, {"", languages.sourceLanguage, languages.targetLanguage});
        for (const std::string prefix : {"", "in short: "}) {
            QCOMPARE(aligned(*tokenizer, prefix, "The firefighters needed six hours|, and the the rain|."),
                     "the|firefighters|needed|six|hours|,|and|the|the|rain|.");
            // What is unknown, normalised away or cut into bytes must not shift the words after it.
            const auto words = aligned(*tokenizer, prefix, "a \U0001F600 Cafe\u0301 \u200B 日本 old bridge").split('|');
            QCOMPARE(words.mid(5), (QStringList{"old", "bridge"}));
            QCOMPARE(words.front(), "a");
        }
    }

    void aTokenThatSpansWordsGoesToTheOneWithMostOfIt() {
        const auto tokenizer = Tokenizer::load(fixtureFolder() / "gpt2");
        QCOMPARE(contentOf(tokenizer->encode(" the")).size(), 1U);
        QCOMPARE(aligned(*tokenizer, "", "in th|e end"), "in|the||end");
        QCOMPARE(aligned(*tokenizer, "", "in t|he end"), "in||the|end");
    }
};

REGISTER_SUITE(ConlluTest);

} // namespace headscope::test

#include "conllutest.moc"
