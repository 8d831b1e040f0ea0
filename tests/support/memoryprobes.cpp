#include "tests/support/memoryprobes.h"

#include "engine/model/runtime/runtime.h"

#include <ATen/ops/empty.h>
#include <future>
#include <set>

namespace headscope::test {

int placesOfRepeatedTensor(std::int64_t bytes, int rounds) {
    configureRuntime(0);
    const auto count = [=] {
        std::set<std::uintptr_t> places;
        std::vector<std::string> kept;
        for (int round = 0; round < rounds; ++round) {
            const auto tensor = at::empty({bytes}, at::kByte);
            places.insert(reinterpret_cast<std::uintptr_t>(tensor.const_data_ptr()) / bytes);
            for (std::size_t length = 16; length < 128; length += 8)
                kept.emplace_back(length, ' ');
        }
        return static_cast<int>(places.size());
    };
    // A new thread has a heap of its own, without the holes that other tests have left.
    return std::async(std::launch::async, count).get();
}

} // namespace headscope::test
