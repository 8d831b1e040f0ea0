#include "engine/io/digest.h"

#include <array>
#include <openssl/evp.h>
#include <span>

namespace headscope {

Digest::Digest(Kind kind) : m_context(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    EVP_DigestInit_ex(m_context.get(), kind == Kind::Sha1 ? EVP_sha1() : EVP_sha256(), nullptr);
}

void Digest::add(std::string_view bytes) {
    EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size());
}

void Digest::addFile(const fs::path& path, const Cancellation& cancellation) {
    File file(path, File::Mode::Read);
    std::string block(std::size_t{1} << 20, ' ');
    while (const auto size = file.read(block.data(), block.size())) {
        cancellation.check();
        add({block.data(), size});
    }
}

std::string Digest::finish() {
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    unsigned size = 0;
    EVP_DigestFinal_ex(m_context.get(), bytes.data(), &size);
    std::string text;
    for (const unsigned byte : std::span(bytes).first(size))
        text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

} // namespace headscope
