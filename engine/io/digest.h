#pragma once

#include "engine/core/cancellation.h"
#include "engine/io/files.h"

#include <memory>

struct evp_md_ctx_st;

namespace headscope {

/// A cryptographic hash of all that is added to it.
class Digest {
public:
    enum class Kind { Sha1, Sha256 };

    explicit Digest(Kind kind = Kind::Sha256);

    void add(std::string_view bytes);
    void addFile(const fs::path& path, const Cancellation& cancellation);
    /// In lower-case hexadecimal. Nothing can be added after it.
    std::string finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> m_context;
};

} // namespace headscope
