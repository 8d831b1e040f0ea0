#pragma once

#include "engine/io/files.h"

namespace headscope {

/// One file of a test set, decompressed.
struct DataPiece {
    /// For messages, and for its extension: "data.zip:test.csv".
    fs::path path;
    std::string bytes;
    /// What the DataAddress chooses within this file.
    std::string part;
};

} // namespace headscope
