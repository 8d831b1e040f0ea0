#pragma once

#include "engine/hub/checkpoint.h"
#include "engine/hub/modelsource.h"

namespace headscope {

class HubClient;
class HubRepository;

/// Whether the text has the form "name" or "owner/name".
bool isHubId(const std::string& text);

/// The Hub repositories that one request draws on, as snapshots in the Hugging Face cache. Where the Hub cannot be
/// reached or refuses, a cached copy serves.
class Hub {
public:
    /// Thrown by a source whose download failed while a cached copy exists. That copy may be of another commit, so
    /// the caller starts over, and open() then gives it. Happens at most once for each repository.
    class FellBackOnCache : public std::exception {};

    explicit Hub(const CheckpointRequest& request);
    ~Hub();

    /// An empty revision means main. A data set's id begins with "datasets/".
    std::shared_ptr<ModelSource> open(const std::string& id, const std::string& revision);
    /// One for each cached copy that serves because the Hub failed.
    std::vector<std::string> notes() const;
    /// Points the cache's branches and tags at what was fetched. Comes last, so that a failed update changes none.
    void recordRevisions() const;

private:
    std::shared_ptr<HubRepository> lookUp(const std::string& id, const std::string& revision);

    const CheckpointRequest& m_request;
    std::unique_ptr<HubClient> m_client;
    std::map<std::pair<std::string, std::string>, std::shared_ptr<HubRepository>> m_repositories;
};

} // namespace headscope
