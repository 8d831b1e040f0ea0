#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// Absolute, unless it is empty.
QString wholePath(const std::filesystem::path& path);
/// The options that open this model, and this model and test set, for the window or the command line. Paths are whole.
QStringList modelOptions(const OpenRequest& request);
QStringList openingOptions(const OpenRequest& request);
/// With the precision of the figures, unless that is the CPU's default.
OpenRequest requestToRepeat(const WorkspaceInfo& info);

/// One command, for a POSIX shell. What it cannot repeat is said in a comment above it.
class Replay {
public:
    explicit Replay(const QString& command, const QStringList& options = {});
    Replay(const QString& command, const WorkspaceHandle& set)
        : Replay(command, openingOptions(requestToRepeat(infoOf(set)))) {}

    /// An empty value leaves the option out.
    Replay& add(const QString& option, const QString& value);
    /// So does zero.
    Replay& count(const QString& option, std::int64_t count);
    Replay& number(const QString& option, double number);
    Replay& flag(const QString& option, bool isSet = true);
    Replay& heads(const QString& option, const std::set<HeadId>& heads, const HeadLayout& layout);
    /// With its ablation, for the command's own set, which may be null.
    Replay& mask(const HeadMask& mask, const WorkspaceHandle& set, const Workbench& workbench);
    Replay& metrics(const QString& option, const std::vector<Metric>& metrics);
    Replay& decoding(const DecodingOptions& decoding);
    Replay& secondSet(const OpenRequest& first, const DataRequest& second);

    QString text() const;

private:
    QStringList m_comments;
    QStringList m_words;
};

} // namespace headscope
