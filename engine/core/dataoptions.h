#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headscope {

enum class HeaderRow { Detect, Present, Absent };

/// What to measure on a file that could serve in several ways.
enum class DataTask { Detect, Text, Answers, LastWord, Letters, Pairs, Ranking };

struct DataOptions {
    /// A table (CSV, TSV, JSON, JSONL), TMX, or plain text with one example a line.
    std::filesystem::path path;
    /// Translations of a plain-text `path`, line by line.
    std::vector<std::filesystem::path> references;
    /// Each a name or a number counted from 1. In TMX, a language. Empty: found by the usual names.
    std::string textColumn;
    std::string pairColumn;
    std::string labelColumn;
    /// The data's label for each model output, in order.
    std::vector<std::string> labels;
    /// Keeps the first so many examples; zero keeps all.
    int limit = 0;
    HeaderRow header = HeaderRow::Detect;
    /// As iconv names it. Empty: UTF-8, or what a byte-order mark says.
    std::string encoding;
    /// Reads the texts alone, so that figures compare with the dense model.
    bool ignoresAnswers = false;
    /// For a language model, the columns of a table of prompt contrasts. Empty: found by the usual names.
    std::string rightColumn;
    std::string wrongColumn;
    std::string corruptedColumn;
    /// These two keep a study of version 1 as it was read: the files whose encoding it assumed, and that it scored any
    /// format as plain text or by one column.
    std::vector<std::filesystem::path> windows1252Files;
    bool isTakenAsIs = false;
    DataTask task = DataTask::Detect;
    /// So many solved questions go before each one. They are the first of that file, or else of this one.
    int shots = 0;
    std::filesystem::path shotsFrom;
    /// The task and the shots are another set's, and apply only if they suit this one.
    bool hasInheritedTask = false;

    /// All that are given, each a DataAddress.
    std::vector<std::filesystem::path> paths() const {
        auto all = references;
        all.insert(all.begin(), {path, shotsFrom});
        std::erase(all, std::filesystem::path());
        return all;
    }
    void inheritTaskOf(const DataOptions& first) {
        task = first.task;
        shots = first.shots;
        shotsFrom = first.shotsFrom;
        hasInheritedTask = task != DataTask::Detect || shots > 0;
    }
    bool operator==(const DataOptions&) const = default;
};

} // namespace headscope
