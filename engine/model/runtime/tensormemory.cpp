#include "engine/model/runtime/tensormemory.h"

#include <ATen/ops/empty.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace headscope {
namespace {

/// LibTorch's own allocator calls posix_memalign, which in glibc 2.36 cannot reuse a freed block for another of
/// the same size once small objects have settled beside it. A sweep then grows by hundreds of megabytes a mask.
/// This one aligns within a plain block, and keeps the block's address in front of the data.
class AlignedInBlock : public c10::Allocator {
public:
    c10::DataPtr allocate(std::size_t bytes) override {
        return bytes == 0 ? pointerTo(nullptr) : pointerTo(dataOfNewBlock(bytes));
    }
    c10::DeleterFnPtr raw_deleter() const override { return &release; }
    void copy_data(void* target, const void* source, std::size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

private:
    static c10::DataPtr pointerTo(void* data) { return {data, data, &release, c10::kCPU}; }

    static void* dataOfNewBlock(std::size_t bytes) {
        auto* block = static_cast<char*>(::operator new(bytes + c10::gAlignment));
        void* data = block + c10::gAlignment - reinterpret_cast<std::uintptr_t>(block) % c10::gAlignment;
        static_cast<void**>(data)[-1] = block;
        return data;
    }

    static void release(void* data) {
        if (data)
            ::operator delete(static_cast<void**>(data)[-1]);
    }
};

/// By default glibc hands every large block back to the kernel, so each activation would fault its pages in anew.
void keepFreedMemory() {
    constexpr int mebibyte = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
    mallopt(M_TRIM_THRESHOLD, 256 * mebibyte);
    mallopt(M_TOP_PAD, 64 * mebibyte);
}

} // namespace

void reuseTensorMemory() {
    // Never destroyed: tensors may outlive static objects.
    static auto* const allocator = new AlignedInBlock;
    if (c10::GetCPUAllocator() != allocator)
        c10::SetCPUAllocator(allocator);
    keepFreedMemory();
}

Tensor emptyOnHugePages(at::IntArrayRef shape, at::ScalarType type) {
    constexpr std::size_t hugePage = 2 << 20;
    auto tensor = at::empty(shape, type);
    void* start = tensor.mutable_data_ptr();
    std::size_t bytes = tensor.nbytes();
    if (bytes >= hugePage && std::align(sysconf(_SC_PAGESIZE), 1, start, bytes))
        madvise(start, bytes, MADV_HUGEPAGE);
    return tensor;
}

} // namespace headscope
