#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

/// What a command says on standard error, and remembers for its result.
namespace headscope::cli {

/// It never fails, so that a terminal that has gone cannot keep work from being saved.
void printRaw(const std::string& text);
void printNote(const std::string& note);
/// A reason to doubt the figures. It is printed once, and the JSON repeats it. An empty one is none.
void printWarning(const std::string& warning);
const std::vector<std::string>& warnings();
void forgetWarnings();
/// And progress, for a rank that is not the first.
void silenceNotes();
bool areNotesSilent();

/// Runs `write`. If it fails, that is said after `complaint` and the command goes on, since one failed output must
/// cost no other. Returns whether it succeeded.
bool writeOutput(const std::string& complaint, const std::function<void()>& write);
/// The same for a file of text. An empty path asks for none.
void saveOutput(const std::filesystem::path& path, const std::string& text);
bool hasOutputFailed();

} // namespace headscope::cli
