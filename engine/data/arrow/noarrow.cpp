#include "engine/data/formats/tablereaders.h"

namespace headscope {

// Takes the place of arrowtable.cpp under -DHEADSCOPE_ARROW=OFF.
Table readArrowTable(const DataPiece& piece, bool isParquet) {
    throw InputError(piece.path.string(), " is ", isParquet ? "a Parquet" : "an Arrow",
                     " file, and this Headscope was built without Arrow. ",
                     "Convert it in Python: datasets.load_dataset('", isParquet ? "parquet" : "arrow",
                     "', data_files=FILE, split='train').to_json('data.jsonl')");
}

} // namespace headscope
