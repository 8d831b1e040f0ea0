#include "app/gui/controls/tokenlabel.h"

#include "widgets/look.h"

#include <QTextBoundaryFinder>

namespace headscope {
namespace {

constexpr QChar spaceMark(0x2581);
constexpr QChar rightToLeftIsolate(0x2067);
constexpr QChar endOfIsolate(0x2069);

bool needsSpelling(QChar character) {
    const auto point = character.unicode();
    const bool setsDirection = (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    return setsDirection || character.category() == QChar::Other_Control || character == QChar::LineSeparator ||
           character == QChar::ParagraphSeparator || character.isNonCharacter();
}

QString shortened(const QString& text, int mostCharacters) {
    if (text.size() <= mostCharacters)
        return text;
    QTextBoundaryFinder finder(QTextBoundaryFinder::Grapheme, text);
    for (int character = 1; character < mostCharacters; ++character)
        if (finder.toNextBoundary() < 0)
            return text;
    const auto kept = finder.position();
    const auto next = finder.toNextBoundary();
    return next < 0 || next == text.size() ? text : text.left(kept) + "…";
}

} // namespace

QString tokenLabel(const std::string& token, int mostCharacters) {
    const auto text = shortened(toQString(token), mostCharacters);
    QString label;
    for (const auto character : text) {
        if (needsSpelling(character))
            label += "\\u" + QString::number(character.unicode(), 16).toUpper().rightJustified(4, '0');
        else
            // Many fonts draw SentencePiece's sign for a space as a heavy block.
            label += character == spaceMark ? QChar('_') : character;
    }
    return text.isRightToLeft() ? rightToLeftIsolate + label + endOfIsolate : label;
}

QStringList tokenLabels(const std::vector<Word>& words) {
    QStringList labels;
    labels.reserve(std::ssize(words));
    for (const auto& word : words)
        labels << tokenLabel(word.text);
    return labels;
}

} // namespace headscope
