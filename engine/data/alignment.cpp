#include "engine/data/alignment.h"

#include <algorithm>
#include <map>

namespace headscope {
namespace {

[[noreturn]] void refuseLoneSegment(const Table& table, std::size_t row, const Table& other) {
    throw InputError(table.place(row), table.segmentIds[row], " is not in ", other.path.string(),
                     ". Choose files of the same test set, with the same documents.");
}

const char* unitOfRows(const Table& table) {
    return table.segmentIds.empty() ? " lines" : " segments";
}

std::size_t rowsBeforeBlankEnd(const Table& table) {
    auto count = table.rowCount();
    while (count > 0 && table.filledWidth(count - 1) == 0)
        --count;
    return count;
}

} // namespace

Table alignedWith(const Table& sources, Table references) {
    const bool haveIds = !sources.segmentIds.empty() && !references.segmentIds.empty();
    const bool hasSpareBlankLines = references.segmentIds.empty() && references.rowCount() > sources.rowCount() &&
                                    rowsBeforeBlankEnd(references) == rowsBeforeBlankEnd(sources);
    if (!haveIds && references.rowCount() != sources.rowCount() && !hasSpareBlankLines)
        throw InputError("The files are misaligned: ", sources.path.string(), " has ", sources.rowCount(),
                         unitOfRows(sources), " but ", references.path.string(), " has ", references.rowCount(),
                         unitOfRows(references),
                         ". Each line needs its translation or answer on the same line, empty lines included.");
    if (references.segmentIds.empty())
        return references;
    std::map<std::string_view, std::size_t> unpaired;
    for (std::size_t row = 0; row < references.rowCount(); ++row)
        unpaired.emplace(references.segmentIds[row], row);
    Table aligned(references.path);
    for (std::size_t row = 0; row < sources.rowCount(); ++row) {
        const auto match = unpaired.extract((haveIds ? sources : references).segmentIds[row]);
        if (!match)
            refuseLoneSegment(sources, row, references);
        auto texts = references.values(match.mapped(), 0);
        // Beside other references, an empty one only means that this segment has fewer.
        if (!std::ranges::all_of(texts, isBlank))
            std::erase_if(texts, isBlank);
        aligned.startRow(references.line(match.mapped()));
        for (const auto& text : texts)
            aligned.addCell("text", text);
    }
    if (!unpaired.empty())
        refuseLoneSegment(references, unpaired.begin()->second, sources);
    return aligned;
}

} // namespace headscope
