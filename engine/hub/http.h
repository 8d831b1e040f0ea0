#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/errors.h"

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace headscope {

/// No answer that serves.
class NetworkError : public InputError {
public:
    using InputError::InputError;
};

/// No answer, or one that broke off, so that asking again may help.
class BrokenConnection : public NetworkError {
public:
    using NetworkError::NetworkError;
};

struct HttpResponse {
    long status = 0;
    std::map<std::string, std::string> headers; ///< By lower-case name.
    std::string redirect;                       ///< Absolute; empty unless this is a redirect.

    std::string header(const std::string& name) const;
    /// The seconds that Retry-After or RateLimit asks a client to wait.
    std::optional<std::int64_t> requestedWait() const;
};

/// "scheme://host:port" in one spelling, without any password. Empty if the text is not a web address.
std::string originOf(const std::string& url);
/// Percent-encodes the text as one component of a URL's path.
std::string urlComponent(std::string_view text);

/// Blocking requests over reused connections, through the proxy that the environment names.
class HttpClient {
public:
    /// Gets a successful response's body piece by piece.
    using Sink = std::function<void(const HttpResponse& response, std::string_view bytes)>;

    /// The token goes only to the scheme, host and port of `trustedUrl`, wherever redirects lead.
    HttpClient(const std::string& trustedUrl, std::string bearerToken, Cancellation cancellation);

    /// Follows no redirect. Both give up once the server has been silent for `timeout`.
    HttpResponse head(const std::string& url, std::chrono::seconds timeout);
    HttpResponse get(std::string url, std::chrono::seconds timeout, std::uint64_t fromByte, const Sink& sink);

    static constexpr int mostRedirects = 10;

private:
    HttpResponse perform(const std::string& url, std::chrono::seconds timeout, std::uint64_t fromByte,
                         const Sink* sink);

    std::string m_trustedOrigin;
    std::string m_token;
    Cancellation m_cancellation;
    std::unique_ptr<void, void (*)(void*)> m_handle;
};

} // namespace headscope
