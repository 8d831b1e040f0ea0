#pragma once

#include "engine/data/sources/datapiece.h"
#include "engine/data/sources/hubdataset.h"

namespace headscope {

/// The files that a DataAddress means, in order. Never empty. Throws InputError, also past the limit on their size.
std::vector<DataPiece> readPieces(const fs::path& data, std::vector<std::string>& notes,
                                  const Downloading& downloading = {});

/// The files on the disk that readPieces() would open.
std::vector<fs::path> filesOfData(const fs::path& data);

} // namespace headscope
