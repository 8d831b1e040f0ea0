#include "engine/study/fingerprint.h"

#include "engine/core/errors.h"
#include "engine/io/checkpoint.h"
#include "engine/task/workspace.h"

#include <mutex>
#include <openssl/evp.h>

namespace headscope {
namespace {

class Sha256 {
public:
    Sha256() { EVP_DigestInit_ex(m_context.get(), EVP_sha256(), nullptr); }

    void add(std::string_view bytes) { EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size()); }
    /// With its length, so that no two lists of texts run together alike.
    void addText(std::string_view text) {
        add(std::to_string(text.size()) + ':');
        add(text);
    }

    std::string finish() {
        std::array<unsigned char, 32> digest{};
        EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr);
        std::string text;
        for (const unsigned byte : digest)
            text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        return text;
    }

private:
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> m_context{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string digestOf(const fs::path& path, const Cancellation& cancellation) {
    Sha256 hash;
    File file(path, File::Mode::Read);
    std::string buffer(std::size_t{1} << 20, ' ');
    while (const auto size = file.read(buffer.data(), buffer.size())) {
        cancellation.check();
        hash.add({buffer.data(), size});
    }
    return hash.finish();
}

std::string digestAsOf(const fs::path& path, fs::file_time_type time, const Cancellation& cancellation) {
    static std::mutex mutex;
    static std::map<std::pair<fs::path, fs::file_time_type>, std::string> known;
    const std::scoped_lock lock(mutex);
    auto& digest = known[{fs::absolute(path), time}];
    if (std::error_code missing; digest.empty() && fs::last_write_time(path, missing) == time)
        digest = digestOf(path, cancellation);
    return digest;
}

bool isCompanion(const std::string& name) {
    return std::ranges::count(companionFileNames, name) > 0;
}

} // namespace

ModelFingerprint fingerprintOfModel(const Workspace& workspace, const Cancellation& cancellation) {
    const auto& files = workspace.info().files;
    const auto& times = workspace.fileTimes();
    ModelFingerprint digests;
    for (std::size_t index = 0; index < files.size(); ++index)
        digests[files[index].filename().string()] =
            times.size() == files.size() ? digestAsOf(files[index], times[index], cancellation) : "";
    return digests;
}

bool isSameModel(const ModelFingerprint& first, const ModelFingerprint& second) {
    const auto isIn = [](const ModelFingerprint& own, const ModelFingerprint& other) {
        return std::ranges::all_of(own, [&other](const auto& file) {
            const auto found = other.find(file.first);
            return found == other.end() ? isCompanion(file.first)
                                        : !file.second.empty() && file.second == found->second;
        });
    };
    return isIn(first, second) && isIn(second, first);
}

std::string fingerprintOfData(const WorkspaceInfo& info) {
    Sha256 hash;
    for (const auto& example : info.examples) {
        const auto contrast = example.contrast.value_or(Contrast());
        for (const auto& text : {example.text, example.pair.value_or(""), example.label, contrast.right, contrast.wrong,
                                 contrast.corrupted.value_or("")})
            hash.addText(text);
        for (const auto* list : {&example.references, &example.cells}) {
            hash.addText(std::to_string(list->size()));
            for (const auto& text : *list)
                hash.addText(text);
        }
    }
    return hash.finish();
}

} // namespace headscope
