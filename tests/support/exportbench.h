#pragma once

#include "engine/weights/tensorstore.h"
#include "tests/support/exportprobes.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"

namespace headscope::test {

/// A fixture, open in a session of its own, with a folder for its exports.
struct ExportBench : BlockingSession {
    explicit ExportBench(const QString& family) : fixture(family), workspace(open(fixture.request)) {}

    HeadMask mask(const std::string& off) const { return maskOf(workspace, fixture.heads(off)); }
    /// An empty layer, a whole key/value group, a part of one, and the layers that hold T5's position bias.
    HeadMask awkwardMask() const { return maskOf(workspace, "*.0.0,*.0.1,*.0.3,*.1.*"); }

    /// Without a folder in the request, into a new one.
    ExportReport write(ExportRequest request, const WorkspaceHandle& source = {}) {
        if (request.folder.empty())
            request.folder = scratch.path(concat("export", ++exports));
        return collect<ExportReport>(&Session::exportCheckpoint, source ? source : workspace, request).back();
    }
    WorkspaceHandle reopen(const fs::path& folder) {
        auto request = fixture.request;
        request.model = folder;
        return open(request);
    }

    Fixture fixture;
    WorkspaceHandle workspace;
    Scratch scratch;
    int exports = 0;
};

/// Infinite if the sizes differ, or a value is not a number.
template <typename Value>
double largestDifference(const std::vector<float>& first, const std::vector<Value>& second) {
    double largest = first.size() == second.size() && !first.empty() ? 0 : HUGE_VAL;
    for (std::size_t index = 0; index < std::min(first.size(), second.size()); ++index) {
        const double difference = std::abs(first[index] - second[index]);
        largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
    }
    return largest;
}

/// Each file's name and bytes.
inline std::map<std::string, std::string> filesOf(const fs::path& folder) {
    std::map<std::string, std::string> files;
    for (const auto& file : fs::directory_iterator(folder))
        files[file.path().filename().string()] = readFile(file);
    return files;
}

inline QString cardOf(const ExportReport& report) {
    return QString::fromStdString(readFile(report.folder / "README.md"));
}

} // namespace headscope::test
