#include "engine/hub/hubclient.h"

#include "engine/core/strings.h"
#include "engine/hub/hubcache.h"
#include "engine/hub/hubvariables.h"
#include "engine/io/config.h"
#include "engine/io/digest.h"

#include <charconv>
#include <thread>
#include <utility>

namespace headscope {
namespace {

constexpr std::size_t sha1Digits = 40;
constexpr std::size_t sha256Digits = 64;
// These are huggingface_hub's.
constexpr std::array secondsBeforeRetry{0, 1, 2, 4, 8, 8};
constexpr std::array passingStatuses{408, 429, 500, 502, 503, 504};
constexpr std::chrono::seconds retryTimeout{60};
constexpr int mostBreaks = 5;
/// A download that got this far before it broke off is getting somewhere, and its breaks are counted anew.
constexpr std::uint64_t headwayBytes = 10 << 20;
constexpr std::size_t largestListing = 16 << 20;
/// In all. The Hub counts requests in windows of five minutes.
constexpr std::int64_t mostSecondsWaited = 330;

std::string endpoint() {
    auto url = environmentVariable("HF_ENDPOINT");
    while (url.ends_with('/'))
        url.pop_back();
    if (!url.empty() && originOf(url).empty())
        throw NetworkError("HF_ENDPOINT is not a web address. It should begin with https://");
    return url.empty() ? "https://huggingface.co" : url;
}

std::string accessToken() {
    auto token = trimmed(environmentVariable("HF_TOKEN"));
    if (token.empty())
        token = trimmed(environmentVariable("HUGGING_FACE_HUB_TOKEN"));
    std::error_code unreadable;
    if (token.empty() && fs::is_regular_file(HubCache::tokenFile(), unreadable))
        token = trimmed(readFile(HubCache::tokenFile()));
    // A line break would end the header that carries it.
    std::erase_if(token, [](unsigned char letter) { return letter < ' '; });
    return isVariableOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") ? "" : token;
}

/// An ETag is the SHA-256 of a large file or Git's hash of a small one. A mirror's may be a plain SHA-1, or no hash.
bool matchesEtag(const fs::path& path, const std::string& etag, const Cancellation& cancellation) {
    const auto matches = [&](Digest::Kind kind, const std::string& opening) {
        Digest digest(kind);
        digest.add(opening);
        digest.addFile(path, cancellation);
        return digest.finish() == etag;
    };
    if (isHexadecimal(etag, sha1Digits))
        return matches(Digest::Kind::Sha1, concat("blob ", fs::file_size(path), '\0')) ||
               matches(Digest::Kind::Sha1, "");
    return !isHexadecimal(etag, sha256Digits) || matches(Digest::Kind::Sha256, "");
}

} // namespace

HubClient::HubClient(Cancellation cancellation, ProgressCallback progress)
    : m_cancellation(std::move(cancellation)), m_progress(std::move(progress)), m_endpoint(endpoint()),
      m_hasToken(!accessToken().empty()), m_http(m_endpoint, accessToken(), m_cancellation),
      m_headTimeout(timeoutVariable("HF_HUB_ETAG_TIMEOUT")),
      m_downloadTimeout(timeoutVariable("HF_HUB_DOWNLOAD_TIMEOUT")) {}

const char* HubClient::offlineVariable() {
    return environmentVariable("HF_HUB_OFFLINE").empty() ? "TRANSFORMERS_OFFLINE" : "HF_HUB_OFFLINE";
}

bool HubClient::isOffline() {
    return isVariableOn(offlineVariable());
}

std::string HubClient::resolve(const std::string& model, const std::string& revision, Patience patience) {
    // The Hub names the commit even for a file that it lacks. A mirror may not.
    for (const char* file : isDatasetId(model)
                                ? std::vector{"README.md", ".gitattributes"}
                                : std::vector{"config.json", "adapter_config.json", "tokenizer_config.json"}) {
        auto commit = describe({model, revision, file}, patience).commit;
        if (!commit.empty() && isCommitHash(revision) && commit != revision)
            throw NetworkError("the server gives another commit. Check HF_ENDPOINT");
        if (!commit.empty())
            return commit;
    }
    reportRefusal({.status = 404}, model);
}

std::vector<std::string> HubClient::listFiles(const std::string& model, const std::string& commit) {
    std::vector<std::string> names;
    try {
        std::string body;
        const auto url = concat(m_endpoint, isDatasetId(model) ? "/api/" : "/api/models/", model, "/revision/", commit);
        m_http.get(url, m_headTimeout, 0, [&body](const HttpResponse&, std::string_view bytes) {
            if (body.append(bytes).size() > largestListing)
                throw NetworkError("the list of files is too long");
        });
        if (const auto info = Config::parse(body, "The list of files"); info["sha"].text() == commit)
            for (const auto& sibling : info["siblings"].items())
                names.push_back(sibling["rfilename"].text());
    } catch (const InputError&) {
        // Files of known names can be asked for without it.
        names.clear();
    }
    return names;
}

RemoteFile HubClient::describe(const HubAddress& address, Patience patience) {
    const auto response = headWithRetries(urlOf(address), patience);
    const auto code = response.header("x-error-code");
    RemoteFile file{.commit = response.header("x-repo-commit")};
    if (code == "RevisionNotFound")
        throw InputError(address.model, " has no revision ", address.revision,
                         " on the Hub. Give one of its branches, tags or commits.");
    if (response.status == 404 && (code.empty() || code == "EntryNotFound"))
        return !code.empty() && isPlainName(file.commit) ? file : RemoteFile();
    if (response.status >= 400)
        reportRefusal(response, address.model);
    auto etag = response.header("x-linked-etag");
    if (etag.empty())
        etag = response.header("etag");
    file.etag = replaceAll(replaceAll(etag, "W/", ""), "\"", "");
    auto size = response.header("x-linked-size");
    if (size.empty() && response.redirect.empty())
        size = response.header("content-length");
    std::from_chars(size.data(), size.data() + size.size(), file.size);
    if (!isPlainName(file.commit) || !isPlainName(file.etag))
        throw NetworkError(originOf(m_endpoint), " does not answer as a Hugging Face Hub does. Check HF_ENDPOINT");
    return file;
}

void HubClient::download(const HubAddress& address, const RemoteFile& remote, const fs::path& target) {
    const fs::path partial = target.string() + ".incomplete";
    const bool hadLeftover = fs::exists(partial);
    std::uint64_t furthest = hadLeftover ? fs::file_size(partial) : 0;
    for (int breaks = 0;;) {
        try {
            appendRest(address, remote, partial);
            break;
        } catch (const BrokenConnection& error) {
            const auto reached = fs::file_size(partial);
            breaks = reached < furthest + headwayBytes ? breaks + 1 : 1;
            if (breaks > mostBreaks)
                throw NetworkError(address.file, " broke off (", error.what(), "). Try again; it will resume");
            furthest = std::max(furthest, reached);
            wait(1, "Waiting to resume " + address.file);
        }
    }
    m_progress({"Checking " + address.file});
    if ((remote.size == 0 || fs::file_size(partial) == remote.size) &&
        matchesEtag(partial, remote.etag, m_cancellation)) {
        fs::rename(partial, target);
        return;
    }
    fs::remove(partial);
    if (!hadLeftover)
        throw NetworkError(address.file, " arrived damaged: its checksum is wrong. Try again");
    download(address, remote, target);
}

void HubClient::pause(const Progress& reason) const {
    m_progress(reason);
    m_cancellation.check();
    std::this_thread::sleep_for(tenth);
}

std::string HubClient::urlOf(const HubAddress& address) const {
    return concat(m_endpoint, '/', address.model, "/resolve/", urlComponent(address.revision), '/',
                  replaceAll(urlComponent(address.file), "%2F", "/"));
}

void HubClient::wait(std::int64_t seconds, const std::string& activity) const {
    for (std::int64_t tenths = 0; tenths < 10 * seconds; ++tenths)
        pause({activity, tenths / 10, seconds});
}

bool HubClient::waitsToRetry(const HttpResponse& response, int retry) {
    const bool isUnanswered = response.status == 0;
    if (retry == std::ssize(secondsBeforeRetry) ||
        (!isUnanswered && std::ranges::count(passingStatuses, response.status) == 0))
        return false;
    const auto requested = response.requestedWait();
    if (requested >= mostSecondsWaited - m_secondsWaited)
        return false;
    // The server has rounded down.
    const auto seconds = requested ? *requested + 1 : secondsBeforeRetry[retry];
    m_secondsWaited += requested ? seconds : 0;
    wait(seconds, response.status == 429 ? "Waiting for the Hub's rate limit" : "Waiting to ask the Hub again");
    return true;
}

HttpResponse HubClient::headWithRetries(const std::string& url, Patience patience) {
    for (int retry = 0;; ++retry) {
        try {
            auto response =
                headFollowingRedirects(url, retry == 0 ? m_headTimeout : std::max(m_headTimeout, retryTimeout));
            if (patience == Patience::None || !waitsToRetry(response, retry))
                return response;
        } catch (const BrokenConnection&) {
            if (patience == Patience::None || !waitsToRetry({}, retry))
                throw;
        }
    }
}

HttpResponse HubClient::headFollowingRedirects(std::string url, std::chrono::seconds timeout) {
    std::string commit;
    for (int hop = 0; hop < HttpClient::mostRedirects; ++hop) {
        auto response = m_http.head(url, timeout);
        commit = response.headers.try_emplace("x-repo-commit", commit).first->second;
        // A redirect to storage describes the file itself; the storage's ETag would be no hash of it.
        const bool leavesTheHub = !commit.empty() && originOf(response.redirect) != originOf(url);
        if (response.redirect.empty() || response.headers.contains("x-linked-etag") ||
            (leavesTheHub && response.headers.contains("etag")))
            return response;
        url = response.redirect;
    }
    throw NetworkError("too many redirects");
}

void HubClient::appendRest(const HubAddress& address, const RemoteFile& remote, const fs::path& partial) {
    File output(partial, File::Mode::Append);
    std::uint64_t have = fs::file_size(partial);
    if (remote.size > 0 && have >= remote.size)
        return;
    bool isFirstPiece = true;
    const auto write = [&](const HttpResponse& response, std::string_view bytes) {
        // A server that ignores the range sends the whole file.
        if (std::exchange(isFirstPiece, false) && response.status != 206) {
            output.truncate();
            have = 0;
        }
        have += bytes.size();
        if (remote.size > 0 && have > remote.size) {
            output.truncate();
            throw BrokenConnection("the server sent more than it announced");
        }
        output.write(bytes);
        m_progress(
            {"Downloading " + address.file, static_cast<std::int64_t>(have), static_cast<std::int64_t>(remote.size)});
    };
    const auto send = [&] { return m_http.get(urlOf(address), m_downloadTimeout, have, write); };
    auto response = send();
    for (int retry = 1; waitsToRetry(response, retry); ++retry)
        response = send();
    // 416: nothing lies beyond what is here, and the checksum will tell whether that is right.
    if (response.status / 100 != 2 && response.status != 416)
        reportRefusal(response, address.model);
    output.sync();
}

void HubClient::reportRefusal(const HttpResponse& response, const std::string& id) const {
    const auto* kind = isDatasetId(id) ? "data set" : "model";
    const auto status = response.status;
    const auto* tokenAdvice = m_hasToken ? "check that your token is valid and may read it" : "set HF_TOKEN";
    if (response.header("x-error-code") == "GatedRepo")
        throw NetworkError("it is gated. Accept its terms on its Hub page, and ", tokenAdvice);
    if (status == 401 || status == 404)
        throw NetworkError("there is no such folder, and the Hub has no such ", kind, " that you may read (HTTP ",
                           status, "). Check the spelling; for a private ", kind, ", ", tokenAdvice);
    if (status == 403)
        throw NetworkError("access is forbidden (HTTP 403). Ask its owner for access, and ", tokenAdvice);
    if (status == 407)
        throw NetworkError("the proxy wants a password (HTTP 407). Put it in the proxy's address");
    const auto seconds = response.requestedWait();
    const auto when = seconds ? concat("in ", *seconds, " s") : "later";
    if (status == 429)
        throw NetworkError("the Hub's rate limit is reached (HTTP 429). Try again ", when,
                           m_hasToken ? "" : ", or set HF_TOKEN for a higher limit");
    throw NetworkError("the Hub answered HTTP ", status, ". Try again ", when);
}

} // namespace headscope
