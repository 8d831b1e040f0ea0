#pragma once

#include "engine/core/cancellation.h"
#include "engine/io/files.h"

#include <thread>

namespace headscope {

/// The right to read a file and replace it, which programs have one at a time. It holds through links, and on file
/// systems whose locks are missing or reach only one machine.
class WriterTurn {
public:
    /// Waits for it. Throws InputError if the file cannot be written.
    explicit WriterTurn(const fs::path& path, const Cancellation& cancellation = {});
    ~WriterTurn();
    WriterTurn(const WriterTurn&) = delete;
    WriterTurn& operator=(const WriterTurn&) = delete;

private:
    bool tryToClaim() const;
    bool isAbandoned() const;

    /// Whoever creates it has the turn. It names its owner, who keeps touching it.
    fs::path m_claim;
    /// Where it can be locked, two writers cannot both take over an abandoned claim.
    File m_folder;
    std::jthread m_heartbeat;
};

} // namespace headscope
