#pragma once

#include <atomic>
#include <exception>
#include <memory>

namespace headscope {

class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "Cancelled."; }
};

/// A flag shared by its copies, which any thread may raise.
class Cancellation {
public:
    void cancel() const { m_flag->store(true); }
    bool isCancelled() const { return m_flag->load(); }
    void check() const {
        if (isCancelled())
            throw Cancelled();
    }

private:
    std::shared_ptr<std::atomic<bool>> m_flag = std::make_shared<std::atomic<bool>>(false);
};

} // namespace headscope
