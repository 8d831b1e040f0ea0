#include "app/gui/pages/examples/markedtext.h"

#include "engine/analyses/sentences/worddiff.h"
#include "widgets/look.h"

#include <QPalette>

namespace headscope {
namespace {

/// With both colours set, it can be read in a selected row too.
QTextCharFormat changeFormat(bool isRemoved, const QPalette& palette) {
    QTextCharFormat format;
    format.setFontStrikeOut(isRemoved);
    format.setFontUnderline(!isRemoved);
    format.setForeground(palette.text());
    format.setBackground(
        blend(palette.color(QPalette::Base), colourOf(isRemoved ? Tone::Bad : Tone::Good, palette), 0.22F));
    return format;
}

} // namespace

MarkedText markedTextOf(const SentenceTable& table, int example, SentenceField field, const QPalette& palette) {
    const auto* row = table.row(example);
    const bool isBefore = field == SentenceField::Before;
    const bool isOutput = isBefore || field == SentenceField::After;
    if (!row || !isOutput || row->flip == Flip::None || picksAnswer(table.info()))
        return {toQString(table.text(example, field))};
    const auto diff = diffWords(row->before.output, row->after.output);
    const auto format = changeFormat(isBefore, palette);
    MarkedText marked;
    for (const auto& part : isBefore ? diff.before : diff.after) {
        const auto text = toQString(part.text);
        if (part.isChanged)
            marked.marks.push_back({static_cast<int>(marked.text.size()), static_cast<int>(text.size()), format});
        marked.text += text;
    }
    return marked;
}

} // namespace headscope
