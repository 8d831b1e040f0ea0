#pragma once

#include "engine/core/strings.h"

namespace headscope::test {

/// CoNLL-U from rows of "id form head relation [misc]".
inline std::string conllu(const std::vector<std::string>& rows) {
    std::string text;
    for (const auto& row : rows) {
        const auto cells = split(row, ' ');
        text += row.empty() || row.starts_with('#') ? row
                                                    : join({cells.at(0), cells.at(1), "_", "_", "_", "_", cells.at(2),
                                                            cells.at(3), "_", cells.size() > 4 ? cells[4] : "_"},
                                                           "\t");
        text += '\n';
    }
    return text + '\n';
}

/// Two model-labelled sentences that hold all four relations, so many times each.
inline std::string sampleParses(int copies) {
    const auto pair = conllu({"1 The 3 det", "2 old 3 amod", "3 bridge 5 nsubj", "4 never 5 advmod", "5 carried 0 root",
                              "6 heavy 7 amod", "7 traffic 5 obj SpaceAfter=No", "8 . 5 punct"}) +
                      conllu({"1 Then 3 advmod", "2 she 3 nsubj", "3 opened 0 root", "4 the 7 det", "5 small 7 amod",
                              "6 kitchen 7 compound", "7 window 3 obj SpaceAfter=No", "8 . 3 punct"});
    return join(std::vector(copies, pair), "");
}

} // namespace headscope::test
