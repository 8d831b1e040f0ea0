#pragma once

#include "engine/analyses/sentences/sentencetable.h"
#include "engine/core/cancellation.h"

namespace headscope {

/// `Wrong` goes by the masked model.
enum class SentenceFilter { All, Changed, RightToWrong, WrongToRight, Wrong };

/// Those that have a meaning for this table.
std::vector<SentenceFilter> filtersFor(const SentenceTable& table);

struct SentenceQuery {
    /// Part of any text in the row, in either case.
    std::string search;
    SentenceFilter filter = SentenceFilter::All;
    SentenceField sortField = SentenceField::Damage;
    bool isDescending = true;
    /// Only these examples, which ascend. Empty: all.
    std::vector<int> within;
    bool operator==(const SentenceQuery&) const = default;
};

/// The examples that match, in order. Rows without a value follow the others, pending ones last; ties keep the file's
/// order. Throws Cancelled.
std::vector<int> arrange(const SentenceTable& table, const SentenceQuery& query, const Cancellation& cancellation = {});

} // namespace headscope
