#pragma once

#include "engine/analyses/sentences/sentencetable.h"

#include <QTextLayout>

namespace headscope {

/// A plain text with the stretches that a diff marks.
struct MarkedText {
    QString text;
    QList<QTextLayout::FormatRange> marks;
    bool operator==(const MarkedText&) const = default;
};

/// A cell's text. Words that the mask removed from an output are struck out, and those that it added are underlined.
MarkedText markedTextOf(const SentenceTable& table, int example, SentenceField field, const QPalette& palette);

} // namespace headscope
