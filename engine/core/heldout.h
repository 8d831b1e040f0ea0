#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

/// What is held out goes by the texts, whatever their files are called.
namespace headscope {

struct Example;
struct WorkspaceInfo;

/// Texts that had a part in making a model. It holds hashes, which copies share.
struct TextSet {
    /// Sorted.
    using Keys = std::vector<std::uint64_t>;

    std::vector<std::shared_ptr<const Keys>> parts;
    /// Those whose texts are not known. Each stands for all of its own examples.
    std::vector<std::filesystem::path> files;

    bool isEmpty() const { return parts.empty() && files.empty(); }
    TextSet operator+(const TextSet& other) const;
};

/// The same for texts that differ only in ASCII case, or in the space around them. A long text's first window
/// has its key, as a cut of it has.
std::uint64_t keyOfText(const Example& example, int window = 0);
TextSet textsOf(const WorkspaceInfo& set);
/// All but the texts that `other` has too.
TextSet textsOutside(const WorkspaceInfo& set, const WorkspaceInfo& other);
/// All but these examples, by index. Where the set repeats one of them, it holds that row and not its text.
TextSet textsOutside(const WorkspaceInfo& set, const std::vector<int>& examples);

/// Which of a set's examples are among some texts.
struct Overlap {
    std::vector<bool> isShared;
    int shared = 0;

    /// Separate sets often have a few short sentences in common, so one in a hundred is let pass.
    bool isHeldOut() const { return std::int64_t{100} * shared <= std::ssize(isShared); }
    /// How many to leave out of a figure: the shared ones, unless none would remain.
    int leftOut() const { return shared < std::ssize(isShared) ? shared : 0; }
};

Overlap overlapOf(const WorkspaceInfo& set, const TextSet& used);

/// Empty if the second set shares next to no text with the first or the reference set.
std::string heldOutWarning(const WorkspaceInfo& second, const WorkspaceInfo& first, const TextSet& reference);

} // namespace headscope
