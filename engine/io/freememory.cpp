#include "engine/io/freememory.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <sys/resource.h>

namespace headscope {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// The number after the word `key`, or the file's first if the key is empty.
std::optional<std::int64_t> numberIn(const fs::path& path, const std::string& key = {}) {
    std::ifstream file(path);
    for (std::string word; word != key && file >> word;) {
    }
    std::int64_t value = 0;
    return file >> value ? std::optional(value) : std::nullopt;
}

// The page cache counts as use but can be reclaimed, so only anonymous memory is subtracted.
std::int64_t roomInGroups(const fs::path& mount, fs::path group, const char* limitFile, const char* usageKey) {
    std::int64_t room = unlimited;
    for (group = group.relative_path();; group = group.parent_path()) {
        if (const auto limit = numberIn(mount / group / limitFile))
            room = std::min(room, *limit - numberIn(mount / group / "memory.stat", usageKey).value_or(0));
        if (group.empty())
            return room;
    }
}

/// What is left under a limit that `ulimit` or a batch system has set.
std::int64_t roomUnderLimit(int resource, const char* usageKey) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur > static_cast<rlim_t>(unlimited))
        return unlimited;
    return static_cast<std::int64_t>(limit.rlim_cur) - numberIn("/proc/self/status", usageKey).value_or(0) * 1024;
}

} // namespace

std::int64_t freeMemory() {
    const auto kibibytes = numberIn("/proc/meminfo", "MemAvailable:");
    std::int64_t room = kibibytes ? *kibibytes * 1024 : unlimited;
    room = std::min({room, roomUnderLimit(RLIMIT_DATA, "VmData:"), roomUnderLimit(RLIMIT_AS, "VmSize:")});
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const fs::path group = line.substr(line.find(':', line.find(':') + 1) + 1);
        if (line.starts_with("0::"))
            room = std::min(room, roomInGroups("/sys/fs/cgroup", group, "memory.max", "anon"));
        else if (line.find(":memory:") != std::string::npos)
            room = std::min(room, roomInGroups("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss"));
    }
    return std::max<std::int64_t>(room, 0);
}

} // namespace headscope
