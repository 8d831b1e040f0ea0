#pragma once

#include "engine/io/files.h"

namespace headscope {

struct ParsedSentence {
    /// Bytes of the text. The parts of a contraction that the text does not spell out ("du": de, le) are one word.
    struct Word {
        std::size_t begin = 0;
        std::size_t end = 0;
    };
    /// Between two different words, by their indices.
    struct Dependency {
        int dependent = 0;
        int governor = 0;
        /// Without its subtype, and as Universal Dependencies 2 names it.
        std::string relation;
    };

    std::string text;
    std::vector<Word> words;
    std::vector<Dependency> dependencies;
    int line = 0;
};

/// Reads the basic trees of a CoNLL-U file. Never empty. What the user should know goes into `notes`.
std::vector<ParsedSentence> readConllu(const fs::path& path, std::vector<std::string>& notes);

} // namespace headscope
