#include "engine/model/runtime/runtime.h"

#include "engine/model/runtime/cudasupport.h"
#include "engine/model/runtime/recycledmemory.h"
#include "engine/model/runtime/tensormemory.h"
#include "engine/model/runtime/threads.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/DefaultDtype.h>
#include <cstdlib>

namespace headscope {
namespace {

/// cuDNN plans anew for each shape, which takes longer than the attention itself.
void avoidCudnnAttention() {
    at::globalContext().setSDPUseCuDNN(false);
}

class BorrowedRuntime {
public:
    BorrowedRuntime() {
        avoidCudnnAttention();
        c10::set_default_dtype(caffe2::TypeMeta::Make<float>());
        // Beside the caller's idle team, the engine's would have more threads than cores, and stop spinning.
        releaseWorkerThreads();
    }
    ~BorrowedRuntime() {
        at::globalContext().setSDPUseCuDNN(m_usedCudnn);
        c10::set_default_dtype(m_type);
    }
    BorrowedRuntime(const BorrowedRuntime&) = delete;
    BorrowedRuntime& operator=(const BorrowedRuntime&) = delete;

private:
    bool m_usedCudnn = at::globalContext().userEnabledCuDNNSDP();
    caffe2::TypeMeta m_type = c10::get_default_dtype();
    RecycledMemory m_memory;
};

} // namespace

void prepareProcess(char** arguments) {
    restartOnAddedLibTorch(arguments);
    // oneDNN compiles a bf16 product for each shape, and packed batches seldom repeat one. Its default of a thousand
    // cached kernels, strewn among the activations, fragments the heap by gigabytes.
    for (const char* name : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"})
        setenv(name, "16", /*replace=*/0);
}

void configureRuntime(int threads) {
    // Each thread adopts this number when it first computes.
    if (threads > 0)
        at::set_num_threads(threads);
    reuseTensorMemory();
    loadCudaLibraries();
    avoidCudnnAttention();
}

std::shared_ptr<void> borrowRuntime() {
    return std::make_shared<BorrowedRuntime>();
}

} // namespace headscope
