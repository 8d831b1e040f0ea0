#include "app/gui/pages/tryit/attentionchoice.h"

#include "widgets/look.h"

#include <QObject>

namespace headscope {

AttentionGrid AttentionChoice::grid(const Inspection& inspection, HeadId head) const {
    if (!isIn(inspection))
        return {};
    if (whose == Whose::After)
        return gridOf(inspection, head, options);
    auto before = gridOf(*inspection.original, head, options);
    if (whose == Whose::Before)
        return before;
    return differenceOf(gridOf(inspection, head, options), before).value_or(AttentionGrid());
}

std::string AttentionChoice::name() const {
    return whose == Whose::After ? "after" : whose == Whose::Before ? "before" : "difference";
}

QString AttentionChoice::title() const {
    return whose == Whose::After    ? QObject::tr("edited")
           : whose == Whose::Before ? QObject::tr("original")
                                    : QObject::tr("edited − original");
}

QString AttentionChoice::caption(const HeadMask& mask) const {
    QStringList parts{describeMask(whose == Whose::Before ? HeadMask() : mask)};
    if (whose != Whose::Before && !mask.isEmpty())
        parts << QObject::tr("ablation: %1").arg(toQString(mask.ablation().description()));
    if (options.mergesWords)
        parts << QObject::tr("words: summed over key pieces, averaged over query pieces");
    if (options.hidesSpecial)
        parts << QObject::tr("special tokens hidden, not renormalised");
    return parts.join(" · ");
}

QString AttentionChoice::remark(const Inspection& inspection, HeadId head, const AttentionGrid& grid) const {
    if (grid.isEmpty())
        return {};
    QStringList parts;
    if (whose == Whose::Difference && largestMagnitude(grid.map) == 0)
        parts << (inspection.mask.isEmpty() ? QObject::tr("no change: all heads are on")
                                            : QObject::tr("no change: the mask does not reach this head"));
    if (whose != Whose::Difference && options.hidesSpecial)
        parts << QObject::tr("%1% goes to hidden tokens").arg(formatNumber(100 * hiddenShare(grid), 0));
    if (whose != Whose::Before && inspection.mask.isOffEverywhere(head))
        parts << QObject::tr("off: it attends, but its output is not used");
    return parts.join(" · ");
}

QString AttentionChoice::excuse(const Inspection& inspection, HeadId head) const {
    if (!inspection.attention.contains(head))
        return QObject::tr("This model has no heads left.");
    if (whose == Whose::Difference && !gridOf(inspection, head, options).isEmpty())
        return QObject::tr("The two models wrote different tokens, so this head's maps cannot be subtracted. "
                           "Choose \"Side by side\".");
    return QObject::tr("There are only special tokens here, and they are hidden.");
}

} // namespace headscope
