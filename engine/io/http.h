#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/errors.h"

#include <cstdint>
#include <functional>
#include <map>
#include <string>

namespace headscope {

/// No answer, or one that broke off.
class NetworkError : public InputError {
public:
    using InputError::InputError;
};

struct HttpResponse {
    long status = 0;
    std::map<std::string, std::string> headers; ///< By lower-case name.
    std::string redirect;                       ///< Absolute; empty unless this is a redirect.

    std::string header(const std::string& name) const;
};

/// Blocking requests over one reused connection.
class HttpClient {
public:
    /// Gets a successful response's body piece by piece, with its status.
    using Sink = std::function<void(long status, std::string_view bytes)>;

    /// The token goes only to the host that a request names, never to one that it redirects to.
    HttpClient(std::string bearerToken, Cancellation cancellation);

    /// Follows redirects within the host and returns the first answer that leaves it.
    HttpResponse head(std::string url);
    HttpResponse get(const std::string& url, std::uint64_t fromByte, const Sink& sink);

private:
    HttpResponse perform(const std::string& url, std::uint64_t fromByte, const Sink* sink);

    std::string m_token;
    Cancellation m_cancellation;
    std::unique_ptr<void, void (*)(void*)> m_handle;
};

} // namespace headscope
