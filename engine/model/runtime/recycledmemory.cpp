#include "engine/model/runtime/recycledmemory.h"

#include <c10/core/CPUAllocator.h>
#include <map>
#include <mutex>
#include <unordered_map>

namespace headscope {
namespace {

class Recycler : public c10::Allocator {
public:
    /// Never destroyed: tensors may outlive static objects.
    static Recycler& instance() {
        static auto* const recycler = new Recycler;
        return *recycler;
    }

    void start() {
        const std::lock_guard lock(m_mutex);
        auto* present = c10::GetCPUAllocator();
        // Blocks of an earlier loan may still be out, and must go back to where they came from.
        if (!present->raw_deleter() || (m_source && m_source != present))
            return;
        m_source = present;
        m_isOn = true;
        c10::SetCPUAllocator(this);
    }

    void stop() {
        const std::lock_guard lock(m_mutex);
        if (c10::GetCPUAllocator() == this)
            c10::SetCPUAllocator(m_source);
        m_isOn = false;
        m_lent.clear();
        dropSpare(0);
    }

    c10::DataPtr allocate(std::size_t bytes) override {
        if (bytes < smallestBlock || bytes > largestBlock)
            return m_source->allocate(bytes);
        const std::lock_guard lock(m_mutex);
        void* block = nullptr;
        if (const auto spare = m_spare.lower_bound(bytes);
            spare != m_spare.end() && spare->first <= bytes + bytes / 2) {
            std::tie(bytes, block) = *spare;
            m_spare.erase(spare);
            m_spareBytes -= bytes;
        } else {
            block = m_source->raw_allocate(bytes);
        }
        if (m_isOn)
            m_lent[block] = bytes;
        return {block, block, &release, c10::kCPU};
    }
    c10::DeleterFnPtr raw_deleter() const override { return &release; }
    void copy_data(void* target, const void* source, std::size_t bytes) const override {
        default_copy_data(target, source, bytes);
    }

private:
    static constexpr std::size_t smallestBlock = 16 << 10;
    static constexpr std::size_t largestBlock = 128 << 20;
    static constexpr std::size_t mostSpareBytes = 256 << 20;

    static void release(void* block) { instance().takeBack(block); }

    void takeBack(void* block) {
        const std::lock_guard lock(m_mutex);
        const auto lent = m_lent.extract(block);
        if (!lent)
            return m_source->raw_deallocate(block);
        dropSpare(mostSpareBytes - lent.mapped());
        // Before others of its size, since it is likeliest to be in the processor's cache.
        m_spare.emplace_hint(m_spare.lower_bound(lent.mapped()), lent.mapped(), block);
        m_spareBytes += lent.mapped();
    }

    /// All go, or sizes that no longer occur would come to fill the room.
    void dropSpare(std::size_t mostBytes) {
        if (m_spareBytes <= mostBytes)
            return;
        for (const auto& [bytes, block] : m_spare)
            m_source->raw_deallocate(block);
        m_spare.clear();
        m_spareBytes = 0;
    }

    std::mutex m_mutex;
    c10::Allocator* m_source = nullptr;
    bool m_isOn = false;
    std::unordered_map<void*, std::size_t> m_lent;
    std::multimap<std::size_t, void*> m_spare;
    std::size_t m_spareBytes = 0;
};

} // namespace

RecycledMemory::RecycledMemory() {
    Recycler::instance().start();
}

RecycledMemory::~RecycledMemory() {
    Recycler::instance().stop();
}

} // namespace headscope
