#pragma once

namespace headscope {

/// While it lives, the memory of freed CPU tensors serves new ones, without faulting its pages in anew. It all comes
/// from the allocator that was set before, and goes back to it. So unlike reuseTensorMemory() it leaves no trace.
class RecycledMemory {
public:
    RecycledMemory();
    ~RecycledMemory();
    RecycledMemory(const RecycledMemory&) = delete;
    RecycledMemory& operator=(const RecycledMemory&) = delete;
};

} // namespace headscope
