#include "engine/io/http.h"

#include "engine/core/strings.h"

#include <curl/curl.h>

namespace headscope {
namespace {

constexpr long mostRedirects = 10;
constexpr long connectSeconds = 15;
constexpr long stalledSeconds = 60;

struct Transfer {
    CURL* handle;
    const HttpClient::Sink* sink;
    const Cancellation& cancellation;
    HttpResponse response;
    std::exception_ptr sinkError;
};

std::size_t onHeader(char* data, std::size_t, std::size_t size, void* context) {
    auto& headers = static_cast<Transfer*>(context)->response.headers;
    const std::string line(data, size);
    if (line.starts_with("HTTP/"))
        headers.clear();
    else if (const auto colon = line.find(':'); colon != std::string::npos)
        headers[asciiLower(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
    return size;
}

std::size_t onBody(char* data, std::size_t, std::size_t size, void* context) {
    auto& transfer = *static_cast<Transfer*>(context);
    long status = 0;
    curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &status);
    try {
        if (transfer.sink && status / 100 == 2)
            (*transfer.sink)(status, {data, size});
        return size;
    } catch (...) {
        // An exception must not unwind through libcurl.
        transfer.sinkError = std::current_exception();
        return 0;
    }
}

int onTick(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<Transfer*>(context)->cancellation.isCancelled() ? 1 : 0;
}

std::string originOf(const std::string& url) {
    return url.substr(0, url.find('/', url.find("//") + 2));
}

} // namespace

std::string HttpResponse::header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
}

HttpClient::HttpClient(std::string bearerToken, Cancellation cancellation)
    : m_token(std::move(bearerToken)), m_cancellation(std::move(cancellation)),
      m_handle(curl_easy_init(), curl_easy_cleanup) {}

HttpResponse HttpClient::head(std::string url) {
    for (long hop = 0; hop < mostRedirects; ++hop) {
        auto response = perform(url, 0, nullptr);
        if (response.redirect.empty() || originOf(response.redirect) != originOf(url))
            return response;
        url = response.redirect;
    }
    throw NetworkError("too many redirects");
}

HttpResponse HttpClient::get(const std::string& url, std::uint64_t fromByte, const Sink& sink) {
    return perform(url, fromByte, &sink);
}

HttpResponse HttpClient::perform(const std::string& url, std::uint64_t fromByte, const Sink* sink) {
    CURL* handle = m_handle.get();
    Transfer transfer{handle, sink, m_cancellation};
    const auto set = [handle](CURLoption option, auto value) { curl_easy_setopt(handle, option, value); };
    curl_easy_reset(handle);
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "headscope/" HEADSCOPE_VERSION);
    set(CURLOPT_NOBODY, sink ? 0L : 1L);
    set(CURLOPT_FOLLOWLOCATION, sink ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, mostRedirects);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, connectSeconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, stalledSeconds);
    set(CURLOPT_HEADERFUNCTION, onHeader);
    set(CURLOPT_HEADERDATA, &transfer);
    set(CURLOPT_WRITEFUNCTION, onBody);
    set(CURLOPT_WRITEDATA, &transfer);
    set(CURLOPT_XFERINFOFUNCTION, onTick);
    set(CURLOPT_XFERINFODATA, &transfer);
    set(CURLOPT_NOPROGRESS, 0L);
    if (fromByte > 0)
        set(CURLOPT_RANGE, concat(fromByte, '-').c_str());
    if (!m_token.empty()) {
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
    if (code != CURLE_OK)
        throw NetworkError("no complete answer from ", originOf(url), ": ", curl_easy_strerror(code));
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer.response.status);
    const char* redirect = nullptr;
    curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
    transfer.response.redirect = redirect ? redirect : "";
    return transfer.response;
}

} // namespace headscope
