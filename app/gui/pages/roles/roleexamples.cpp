#include "app/gui/pages/roles/roleexamples.h"

#include "app/gui/pages/roles/rolebars.h"
#include "widgets/look.h"

#include <QEvent>

namespace headscope {
namespace {

/// A longer passage shows only the surroundings of its marks.
constexpr int longestWhole = 48;
constexpr int surroundings = 6;

struct Marks {
    bool isQuery = false;
    bool isAttended = false;
    bool isExpected = false;
};

QTextCharFormat formatOf(Tone tone, const QPalette& palette) {
    QTextCharFormat format;
    format.setForeground(colourOf(tone, palette));
    return format;
}

QTextCharFormat formatOf(Marks marks, const QPalette& palette) {
    auto format = formatOf(Tone::Plain, palette);
    format.setFontWeight(marks.isQuery ? QFont::Bold : QFont::Normal);
    format.setFontUnderline(marks.isExpected);
    if (marks.isAttended)
        format.setBackground(
            blend(palette.color(QPalette::Active, QPalette::Highlight), palette.color(QPalette::Base), 0.6F));
    return format;
}

QString describeScore(const RoleScore& test) {
    const auto filled = [&test](const QString& text) {
        return text.arg(formatShare(test.score), formatCount(test.cases), formatShare(test.baseline));
    };
    switch (test.role) {
    case Role::Positional:
        return filled(RoleExamples::tr("The largest weight lands at offset %4 for %1 of %2 tokens; chance is %3."))
            .arg(toQString(test.detail));
    case Role::Syntactic:
        return filled(RoleExamples::tr("It finds the partner of %1 of %2 words; always taking offset %4 finds %3."))
            .arg(test.baselineOffset.value_or(0));
    case Role::RareWord:
        return filled(RoleExamples::tr("It picks one of the two rarest tokens in %1 of %2 sentences (the rarest in "
                                       "%4); chance is %3."))
            .arg(formatShare(test.rarestScore.value_or(0)));
    case Role::Induction:
        return filled(RoleExamples::tr("%1 of the attention of %2 repeated random tokens goes to the token after "
                                       "their earlier copy; chance is %3."));
    }
    return {};
}

QString describe(const RoleScore& test) {
    auto text = describeScore(test);
    if (test.cases < RoleScore::fewestCases)
        text += RoleExamples::tr(" A role needs at least %1 cases.").arg(RoleScore::fewestCases);
    if (test.leftOut)
        text += RoleExamples::tr(
                    " %1 of its attention goes to what is left out: special tokens, a prefix, a causal first position.")
                    .arg(formatShare(*test.leftOut));
    return text;
}

bool isNearAMark(const RoleExample& example, int index) {
    const auto isNear = [index](int mark) { return std::abs(mark - index) <= surroundings; };
    return isNear(example.attended) || isNear(example.query.value_or(example.attended)) ||
           std::ranges::any_of(example.expected, isNear);
}

void writeExample(QTextCursor& cursor, const RoleExample& example, const QPalette& palette) {
    cursor.insertText(example.isHit() ? RoleExamples::tr("Hit: ") : RoleExamples::tr("Miss: "),
                      formatOf(example.isHit() ? Tone::Good : Tone::Bad, palette));
    const auto& words = *example.words;
    bool isEliding = false;
    for (int index = 0; index < std::ssize(words); ++index) {
        const bool isHidden = std::ssize(words) > longestWhole && !isNearAMark(example, index);
        if (!std::exchange(isEliding, isHidden) && isHidden)
            cursor.insertText("… ", formatOf(Tone::Muted, palette));
        if (isHidden)
            continue;
        const auto word = toQString(words[index]);
        const Marks marks{index == example.query, index == example.attended,
                          std::ranges::count(example.expected, index) > 0};
        cursor.insertText(word.trimmed(), formatOf(marks, palette));
        if (word.trimmed() != word)
            cursor.insertText(" ", formatOf(Marks{}, palette));
    }
}

} // namespace

RoleExamples::RoleExamples(QWidget* parent) : QTextEdit(parent) {
    setReadOnly(true);
    setUndoRedoEnabled(false);
    setAccessibleName(tr("Evidence for the chosen test"));
}

void RoleExamples::setTest(std::optional<RoleScore> test) {
    m_test = std::move(test);
    write();
}

void RoleExamples::changeEvent(QEvent* event) {
    QTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        write();
}

void RoleExamples::write() {
    clear();
    if (!m_test)
        return;
    QTextCursor cursor(document());
    QTextBlockFormat paragraph;
    paragraph.setTopMargin(5);
    cursor.insertText(describe(*m_test), formatOf(Tone::Plain, palette()));
    for (const auto& example : m_test->examples) {
        cursor.insertBlock(paragraph);
        writeExample(cursor, example, palette());
    }
    if (!m_test->examples.empty()) {
        cursor.insertBlock(paragraph);
        const std::array key{std::pair{tr("attending"), Marks{.isQuery = true}},
                             std::pair{tr("attended most"), Marks{.isAttended = true}},
                             std::pair{tr("expected"), Marks{.isExpected = true}}};
        cursor.insertText(tr("Marks:"), formatOf(Tone::Muted, palette()));
        for (const auto& [name, marks] : key) {
            cursor.insertText("  ", formatOf(Marks{}, palette()));
            cursor.insertText(name, formatOf(marks, palette()));
        }
    }
    moveCursor(QTextCursor::Start);
}

} // namespace headscope
