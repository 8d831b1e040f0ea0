#pragma once

#include "app/cli/arguments.h"
#include "engine/api/session.h"
#include "engine/core/csv.h"

/// What the options that commands share come to, and which of them go together.
namespace headscope::cli {

/// Throws InputError if one option needs another that is missing, or two name the same file.
void checkOptionsAgree(const Arguments& arguments);
/// Throws InputError, before any long work, for what would fail only when the set's turn comes.
void checkSuits(const Arguments& arguments, const WorkspaceInfo& info);
/// Another set's own options, and the first set's for the rest. Columns carry over only to a file of the same kind.
DataOptions readLike(const DataOptions& first, const DataOptions& own);
/// --eval-data, read as --data is. It has no path without that option. Throws InputError if others need it.
DataRequest secondSetRequest(const Arguments& arguments);
/// They need not exist. Empty paths are no file.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);
/// Throws InputError if `output` could not be written, or is an input or a store of work. An empty path passes.
void checkOutputFile(const std::filesystem::path& output, const Arguments& arguments, const WorkspaceInfo& info);
/// Where --csv is given.
void saveCsv(const Arguments& arguments, const CsvTable& table);
/// Whether the second set shares next to no text with the first or the reference set. If not, it warns.
bool isHeldOut(const WorkspaceInfo& second, const WorkspaceInfo& first, const TextSet& reference);
/// How many of the examples --sample leaves.
int sampleSize(const Arguments& arguments, const WorkspaceInfo& info);
/// By --slice-by; none without it.
std::vector<Slice> slicesFor(const Arguments& arguments, const WorkspaceInfo& info);
/// Those of --heads that are on. Throws InputError if there are none.
std::vector<HeadId> chosenHeads(const Arguments& arguments, const HeadLayout& layout, const HeadMask& mask);

} // namespace headscope::cli
