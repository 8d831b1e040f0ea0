#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <utility>

namespace headscope {

/// Long work written as a coroutine, for a job to take step by step. `co_yield Steps::pause` ends a step, and
/// `co_yield other()` takes all of another's steps. An exception from any depth ends the whole.
/// GCC 12 mishandles temporaries within a `co_yield`, so pass named variables.
class [[nodiscard]] Steps {
public:
    struct Pause {};
    static constexpr Pause pause{};

    // NOLINTBEGIN(readability-identifier-naming): the language fixes these names.
    struct promise_type {
        Steps get_return_object() { return Steps(Handle::from_promise(*this)); }
        static std::suspend_always initial_suspend() noexcept { return {}; }
        static std::suspend_always final_suspend() noexcept { return {}; }
        static std::suspend_always yield_value(Pause) { return {}; }
        std::suspend_always yield_value(Steps&& steps) {
            inner = std::make_unique<Steps>(std::move(steps));
            return {};
        }
        static void return_void() {}
        void unhandled_exception() { error = std::current_exception(); }

        std::unique_ptr<Steps> inner;
        std::exception_ptr error;
    };
    // NOLINTEND(readability-identifier-naming)

    Steps(Steps&& other) noexcept : m_handle(std::exchange(other.m_handle, {})) {}
    Steps& operator=(Steps&&) = delete;
    ~Steps() {
        if (!m_handle)
            return;
        // The inner work may refer to the outer's variables.
        m_handle.promise().inner.reset();
        m_handle.destroy();
    }

    /// Takes one step. False once all are done.
    bool advance() {
        auto& promise = m_handle.promise();
        if (promise.inner && promise.inner->advance())
            return true;
        promise.inner.reset();
        if (!m_handle.done())
            m_handle.resume();
        if (promise.error)
            std::rethrow_exception(promise.error);
        return !m_handle.done();
    }

private:
    using Handle = std::coroutine_handle<promise_type>;

    explicit Steps(Handle handle) : m_handle(handle) {}

    Handle m_handle;
};

} // namespace headscope
