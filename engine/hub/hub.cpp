#include "engine/hub/hub.h"

#include "engine/core/strings.h"
#include "engine/hub/hubcache.h"
#include "engine/hub/hubclient.h"

#include <algorithm>

namespace headscope {
namespace {

/// Git's rules, as far as they keep a revision inside the cache's refs folder.
bool isRevision(const std::string& text) {
    const auto isPart = [](const std::string& part) { return !part.empty() && part.front() != '.'; };
    return std::ranges::all_of(split(text, '/'), isPart) &&
           std::ranges::none_of(text, [](unsigned char letter) { return letter <= ' ' || letter == '\\'; });
}

bool holdsWeights(const fs::path& snapshot) {
    const ModelSource source("", snapshot);
    return !source.heldWeights(TensorStore::Content::Model).empty() ||
           !source.heldWeights(TensorStore::Content::Adapter).empty();
}

/// What the user asked for.
struct Wish {
    std::string id;
    std::string revision;
    bool isExplicit = false;
};

std::string cannotDownload(const Wish& wish, const std::string& reason) {
    return concat("Cannot download ", wish.id, wish.isExplicit ? " at revision " + wish.revision : "", ": ", reason,
                  ".");
}

} // namespace

/// One commit of one model.
class HubRepository : public ModelSource {
public:
    /// Without a client, only the cache is read.
    HubRepository(const Wish& wish, const std::string& commit, HubClient* client, std::string obstacle = {})
        : ModelSource(wish.id, HubCache(wish.id).snapshot(commit)), m_wish(wish), m_commit(commit), m_cache(wish.id),
          m_client(client), m_obstacle(std::move(obstacle)) {}

    bool isLocal() const override { return false; }
    std::string obstacle() const override { return m_obstacle; }
    bool mayHide(const std::string& file) const override {
        return !m_client && !holds(file) && !m_cache.isKnownAbsent(m_commit, file);
    }
    const std::string& commit() const { return m_commit; }
    /// Set once a download has failed.
    const std::shared_ptr<HubRepository>& standIn() const { return m_standIn; }

    bool fetch(const std::string& file) override {
        if (holds(file))
            return true;
        std::string reason;
        try {
            return m_client && !m_cache.isKnownAbsent(m_commit, file) && download(file);
        } catch (const InputError& error) {
            // From the network, or from a cache that is read-only or full.
            reason = error.what();
            if (reason.ends_with('.'))
                reason.pop_back();
        } catch (const fs::filesystem_error& error) {
            reason = concat("cannot write ", error.path1().string(), " (", error.code().message(),
                            "). Set HF_HOME to a folder with room");
        }
        const auto cached = m_cache.commitOf(m_wish.revision);
        // An older commit is not what a named revision is now known to mean.
        if (!cached || (m_wish.isExplicit && cached != m_commit))
            throw InputError(cannotDownload(m_wish, reason));
        m_standIn = std::make_shared<HubRepository>(m_wish, *cached, nullptr, cannotDownload(m_wish, reason));
        throw Hub::FellBackOnCache();
    }

    std::vector<std::string> fileNames() override { return listing().empty() ? ModelSource::fileNames() : listing(); }
    std::vector<std::string> listedFiles() override { return listing(); }

    void recordRevision() const {
        // A look at the tokenizer must not take cached weights out of offline use.
        const auto previous = m_cache.commitOf(m_wish.revision);
        if (m_client && (!previous || holdsWeights(folder()) || !holdsWeights(m_cache.snapshot(*previous))))
            m_cache.setCommitOf(m_wish.revision, m_commit);
    }

private:
    /// Empty where the server gives none.
    const std::vector<std::string>& listing() {
        if (!m_listing)
            m_listing = m_client ? m_client->listFiles(name(), m_commit) : std::vector<std::string>();
        return *m_listing;
    }

    bool download(const std::string& file) {
        // The list of files may be incomplete, so only an answer about this one shows that it is absent.
        const auto remote = m_client->describe({name(), m_commit, file}, Patience::Retry);
        if (!remote.exists()) {
            if (remote.commit == m_commit)
                m_cache.markAbsent(m_commit, file);
            return false;
        }
        if (remote.commit != m_commit)
            throw NetworkError("the server gives ", file, " from another commit. Check HF_ENDPOINT");
        const auto blob = m_cache.blob(remote.etag);
        m_cache.prepareFor(remote.etag);
        File lock(m_cache.lockFile(remote.etag), File::Mode::Append);
        while (!lock.tryLock())
            m_client->pause({"Waiting for another download of " + file});
        if (holds(file))
            return true;
        const bool isNew = !fs::exists(blob);
        if (isNew)
            m_client->download({name(), m_commit, file}, remote, blob);
        m_cache.link(remote.etag, m_commit, file, isNew);
        return true;
    }

    Wish m_wish;
    std::string m_commit;
    HubCache m_cache;
    HubClient* m_client;
    std::string m_obstacle;
    std::optional<std::vector<std::string>> m_listing;
    std::shared_ptr<HubRepository> m_standIn;
};

bool isHubId(const std::string& text) {
    const auto parts = split(text, '/');
    return parts.size() <= 2 && std::ranges::all_of(parts, isPlainName);
}

Hub::Hub(const CheckpointRequest& request) : m_request(request) {}

Hub::~Hub() = default;

std::shared_ptr<ModelSource> Hub::open(const std::string& id, const std::string& revision) {
    auto& repository = m_repositories[{id, revision}];
    if (!repository)
        repository = lookUp(id, revision);
    else if (auto standIn = repository->standIn())
        repository = std::move(standIn);
    return repository;
}

std::shared_ptr<HubRepository> Hub::lookUp(const std::string& id, const std::string& revision) {
    const Wish wish{id, revision.empty() ? "main" : revision, !revision.empty()};
    if (!isRevision(wish.revision))
        throw InputError("'", excerpt(revision), "' is not a revision. Give a branch, a tag or a commit.");
    const HubCache cache(id);
    const auto cached = cache.commitOf(wish.revision);
    std::string reason = cached || wish.isExplicit ? "" : "there is no such folder, ";
    reason += concat(cached ? "" : "it is not in the cache, and ", HubClient::offlineVariable(), " is set");
    try {
        if (!HubClient::isOffline()) {
            if (!m_client)
                m_client = std::make_unique<HubClient>(m_request.cancellation, m_request.progress);
            if (cached == wish.revision)
                return std::make_shared<HubRepository>(wish, *cached, m_client.get());
            m_request.progress({"Looking up " + id});
            const bool cacheWouldDo = cached && (!m_request.needsWeights || holdsWeights(cache.snapshot(*cached)));
            const auto commit = m_client->resolve(id, wish.revision, cacheWouldDo ? Patience::None : Patience::Retry);
            return std::make_shared<HubRepository>(wish, commit, m_client.get());
        }
    } catch (const NetworkError& error) {
        reason = error.what();
    }
    if (!cached)
        throw InputError(cannotDownload(wish, reason));
    return std::make_shared<HubRepository>(wish, *cached, nullptr, cannotDownload(wish, reason));
}

std::vector<std::string> Hub::notes() const {
    std::vector<std::string> notes;
    for (const auto& [key, repository] : m_repositories)
        if (!repository->obstacle().empty() && !HubClient::isOffline())
            notes.push_back(concat(repository->obstacle(), " The cached copy of commit ",
                                   repository->commit().substr(0, 7), " serves, and may be out of date."));
    return notes;
}

void Hub::recordRevisions() const {
    for (const auto& [key, repository] : m_repositories)
        repository->recordRevision();
}

} // namespace headscope
