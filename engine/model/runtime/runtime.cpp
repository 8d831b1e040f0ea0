#include "engine/model/runtime/runtime.h"

#include "engine/model/runtime/cudasupport.h"
#include "engine/model/runtime/tensormemory.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <cstdlib>

namespace headscope {
namespace {

/// oneDNN compiles a bf16 product for each shape, and packed batches seldom repeat one. Its default of a thousand
/// cached kernels, strewn among the activations, fragments the heap by gigabytes. This runs before there are threads.
[[gnu::constructor]] void cacheFewKernels() {
    for (const char* name : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"})
        setenv(name, "16", /*replace=*/0);
}

} // namespace

void configureRuntime(int threads) {
    // Each thread adopts this number when it first computes.
    if (threads > 0)
        at::set_num_threads(threads);
    reuseTensorMemory();
    loadCudaLibraries();
    // cuDNN plans anew for each shape, which takes longer than the attention itself.
    at::globalContext().setSDPUseCuDNN(false);
}

} // namespace headscope
