#include "engine/core/dataaddress.h"

#include "engine/core/strings.h"

#include <algorithm>
#include <fnmatch.h>

namespace headscope {
namespace {

constexpr std::string_view hubScheme = "hf://datasets/";

bool isOnDisk(const std::filesystem::path& path) {
    std::error_code unreadable;
    return exists(path, unreadable);
}

bool couldBeRepository(const std::string& name) {
    return ::fnmatch("[[:alnum:]]*([[:alnum:]_.-])/+([[:alnum:]_.-])", name.c_str(), FNM_EXTMATCH) == 0 &&
           ::fnmatch("*.@(xls[xm]|zip|tar|tgz|gz|xml|sgm)", name.c_str(), FNM_EXTMATCH | FNM_CASEFOLD) != 0 &&
           !isOnDisk(name.substr(0, name.find('/')));
}

/// Where the part begins after "owner/name[@revision]". Only the Hub's own revisions have slashes.
std::size_t endOfRepository(const std::string& text) {
    auto end = text.find('/');
    const auto ownRevision = text.find("@refs/");
    for (int slashes = ownRevision < text.find('/', end + 1) ? 3 : 1; slashes > 0 && end != std::string::npos;
         --slashes)
        end = text.find('/', end + 1);
    return std::min(end, text.find(':'));
}

} // namespace

DataAddress::DataAddress(const std::filesystem::path& data) {
    auto text = data.string();
    const bool isUrl = text.starts_with(hubScheme) && text.size() > hubScheme.size();
    if (!isUrl) {
        const auto first = text.find(':');
        for (auto colon = first == std::string::npos || isOnDisk(data) ? std::string::npos : first;
             colon != std::string::npos; colon = text.find(':', colon + 1)) {
            if (isOnDisk(text.substr(0, colon))) {
                file = text.substr(0, colon);
                part = text.substr(colon + 1);
                return;
            }
        }
        if (first == std::string::npos || !couldBeRepository(text.substr(0, text.find_first_of("@:")))) {
            file = data;
            return;
        }
    }
    text.erase(0, isUrl ? hubScheme.size() : 0);
    const auto end = std::min(isUrl ? endOfRepository(text) : text.find(':'), text.size());
    const auto at = std::min(text.find('@'), end);
    repository = text.substr(0, at);
    revision = at < end ? replaceAll(text.substr(at + 1, end - at - 1), "%2F", "/") : "";
    part = text.substr(std::min(end + 1, text.size()));
}

std::string DataAddress::url() const {
    return std::string(hubScheme) + repository + (revision.empty() ? "" : '@' + replaceAll(revision, "/", "%2F")) +
           (part.empty() ? "" : ':' + part);
}

} // namespace headscope
