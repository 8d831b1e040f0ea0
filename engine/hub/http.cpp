#include "engine/hub/http.h"

#include "engine/core/strings.h"
#include "engine/core/version.h"

#include <algorithm>
#include <charconv>
#include <curl/curl.h>

namespace headscope {
namespace {

using Clock = std::chrono::steady_clock;

struct Transfer {
    CURL* handle;
    const HttpClient::Sink* sink;
    const Cancellation& cancellation;
    std::chrono::seconds timeout;
    HttpResponse response;
    std::exception_ptr sinkError;
    Clock::time_point lastHeard = Clock::now();
};

std::size_t onHeader(char* data, std::size_t, std::size_t size, void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    transfer.lastHeard = Clock::now();
    auto& headers = transfer.response.headers;
    const std::string line(data, size);
    if (line.starts_with("HTTP/"))
        headers.clear();
    else if (const auto colon = line.find(':'); colon != std::string::npos)
        headers[asciiLower(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
    return size;
}

std::size_t onBody(char* data, std::size_t, std::size_t size, void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
    try {
        if (transfer.sink && transfer.response.status / 100 == 2)
            (*transfer.sink)(transfer.response, {data, size});
        transfer.lastHeard = Clock::now();
        return size;
    } catch (...) {
        // An exception must not unwind through libcurl.
        transfer.sinkError = std::current_exception();
        return 0;
    }
}

/// libcurl's own limit is on an average speed, which notices silence only seconds later.
int onTick(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const auto& transfer = *static_cast<Transfer*>(context);
    return transfer.cancellation.isCancelled() || Clock::now() - transfer.lastHeard > transfer.timeout ? 1 : 0;
}

std::optional<std::int64_t> leadingNumber(std::string_view text) {
    std::int64_t number = 0;
    const bool isNumber = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
    return isNumber && number >= 0 ? std::optional(number) : std::nullopt;
}

/// The variable that names a proxy for this origin, if any. Python reads HTTP_PROXY too, which libcurl would not.
std::string proxyVariable(const std::string& origin) {
    const bool isSecure = origin.starts_with("https:");
    for (const char* name :
         {isSecure ? "https_proxy" : "http_proxy", isSecure ? "HTTPS_PROXY" : "HTTP_PROXY", "all_proxy", "ALL_PROXY"})
        if (!environmentVariable(name).empty())
            return name;
    return {};
}

} // namespace

std::string originOf(const std::string& url) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
        return {};
    const auto part = [&parsed](CURLUPart which) {
        char* text = nullptr;
        curl_url_get(parsed.get(), which, &text, CURLU_NO_DEFAULT_PORT);
        const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
        return asciiLower(text ? text : "");
    };
    const auto scheme = part(CURLUPART_SCHEME);
    const auto port = part(CURLUPART_PORT);
    if (scheme != "http" && scheme != "https")
        return {};
    return concat(scheme, "://", part(CURLUPART_HOST), port.empty() ? "" : ":", port);
}

std::string urlComponent(std::string_view text) {
    const std::unique_ptr<char, void (*)(void*)> escaped(
        curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
    return escaped ? escaped.get() : "";
}

std::string HttpResponse::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

std::optional<std::int64_t> HttpResponse::requestedWait() const {
    const auto retryAfter = header("retry-after");
    if (const auto seconds = leadingNumber(retryAfter))
        return seconds;
    if (const auto time = curl_getdate(retryAfter.c_str(), nullptr); time >= 0)
        return std::max<std::int64_t>(0, time - std::time(nullptr));
    // As in "resolvers";r=0;t=55. Answers of every status carry it, but only a 429 means it as a wait.
    const auto limit = replaceAll(header("ratelimit"), " ", "");
    const auto reset = limit.find(";t=");
    return status == 429 && reset != std::string::npos ? leadingNumber(limit.substr(reset + 3)) : std::nullopt;
}

HttpClient::HttpClient(const std::string& trustedUrl, std::string bearerToken, Cancellation cancellation)
    : m_trustedOrigin(originOf(trustedUrl)), m_token(std::move(bearerToken)), m_cancellation(std::move(cancellation)),
      m_handle(curl_easy_init(), curl_easy_cleanup) {}

HttpResponse HttpClient::head(const std::string& url, std::chrono::seconds timeout) {
    return perform(url, timeout, 0, nullptr);
}

HttpResponse HttpClient::get(std::string url, std::chrono::seconds timeout, std::uint64_t fromByte, const Sink& sink) {
    for (int hop = 0; hop < mostRedirects; ++hop) {
        auto response = perform(url, timeout, fromByte, &sink);
        if (response.redirect.empty())
            return response;
        url = response.redirect;
    }
    throw NetworkError("too many redirects");
}

HttpResponse HttpClient::perform(const std::string& url, std::chrono::seconds timeout, std::uint64_t fromByte,
                                 const Sink* sink) {
    const auto origin = originOf(url);
    if (origin.empty())
        throw NetworkError("a redirect leads to something that is not a web address");
    CURL* handle = m_handle.get();
    Transfer transfer{handle, sink, m_cancellation, timeout};
    const auto set = [handle](CURLoption option, auto value) { curl_easy_setopt(handle, option, value); };
    curl_easy_reset(handle);
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, ("headscope/" + releaseNumber()).c_str());
    set(CURLOPT_NOBODY, sink ? 0L : 1L);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_HEADERFUNCTION, onHeader);
    set(CURLOPT_HEADERDATA, &transfer);
    set(CURLOPT_WRITEFUNCTION, onBody);
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_XFERINFOFUNCTION, onTick);
    set(CURLOPT_XFERINFODATA, &transfer);
    set(CURLOPT_NOPROGRESS, 0L);
    if (fromByte > 0)
        set(CURLOPT_RANGE, concat(fromByte, '-').c_str());
    const auto proxy = proxyVariable(origin);
    if (!proxy.empty())
        set(CURLOPT_PROXY, environmentVariable(proxy.c_str()).c_str());
    if (!m_token.empty() && origin == m_trustedOrigin) {
        set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(CURLOPT_XOAUTH2_BEARER, m_token.c_str());
    }
    for (const char* variable : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"})
        if (const auto bundle = environmentVariable(variable); !bundle.empty())
            set(CURLOPT_CAINFO, bundle.c_str());

    const auto code = curl_easy_perform(handle);
    m_cancellation.check();
    if (transfer.sinkError)
        std::rethrow_exception(transfer.sinkError);
    if (code != CURLE_OK) {
        long proxyStatus = 0;
        curl_easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &proxyStatus);
        const auto cause =
            code == CURLE_ABORTED_BY_CALLBACK ? concat("silent for ", timeout.count(), " s") : curl_easy_strerror(code);
        const auto message =
            concat("no complete answer from ", origin, ": ", cause, proxy.empty() ? "" : " (" + proxy + " is set)");
        if (proxyStatus >= 400 || code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
            throw NetworkError(message);
        throw BrokenConnection(message);
    }
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
    const char* redirect = nullptr;
    curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
    transfer.response.redirect = redirect ? redirect : "";
    return transfer.response;
}

} // namespace headscope
