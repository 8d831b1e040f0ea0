#include "engine/io/writerturn.h"

#include "engine/core/errors.h"

#include <array>
#include <condition_variable>
#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace headscope {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeatPeriod = 2s;
constexpr auto longestSilence = 60s;

fs::path claimFor(const fs::path& path) {
    requireWritable(path);
    const auto target = fs::weakly_canonical(fs::absolute(path));
    return target.parent_path() / concat('.', target.filename().string(), ".lock");
}

/// Process ids mean the same only on one machine, and there only in one container.
std::string processSpace() {
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    std::error_code unknown;
    return concat(host.data(), '/', fs::read_symlink("/proc/self/ns/pid", unknown).string());
}

} // namespace

WriterTurn::WriterTurn(const fs::path& path, const Cancellation& cancellation)
    : m_claim(claimFor(path)), m_folder(m_claim.parent_path(), File::Mode::Read) {
    while (!m_folder.tryLock() || !tryToClaim()) {
        cancellation.check();
        std::this_thread::sleep_for(20ms);
    }
    m_heartbeat = std::jthread([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any asleep;
        while (!asleep.wait_for(lock, stop, heartbeatPeriod, [&stop] { return stop.stop_requested(); }))
            ::utimensat(AT_FDCWD, m_claim.c_str(), nullptr, 0);
    });
}

WriterTurn::~WriterTurn() {
    m_heartbeat = {};
    ::unlink(m_claim.c_str());
}

bool WriterTurn::tryToClaim() const {
    const int descriptor = ::open(m_claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
        ::dprintf(descriptor, "%s %d\n", processSpace().c_str(), ::getpid());
        ::close(descriptor);
        return true;
    }
    if (errno != EEXIST || (isAbandoned() && ::unlink(m_claim.c_str()) != 0 && errno != ENOENT))
        throw InputError("Cannot write ", m_claim.string(), ": ", std::generic_category().message(errno), ".");
    return false;
}

bool WriterTurn::isAbandoned() const {
    const auto ownerOf = [this] {
        std::pair<std::string, pid_t> owner;
        std::ifstream(m_claim) >> owner.first >> owner.second;
        return owner;
    };
    const auto owner = ownerOf();
    std::error_code gone;
    const auto touched = fs::last_write_time(m_claim, gone);
    const bool hasDied =
        owner.first == processSpace() && owner.second > 0 && ::kill(owner.second, 0) != 0 && errno == ESRCH;
    // An owner that has just finished may have been followed by another.
    return !gone && (hasDied || fs::file_time_type::clock::now() - touched > longestSilence) && ownerOf() == owner;
}

} // namespace headscope
