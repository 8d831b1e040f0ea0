# Finds LibTorch inside a PyTorch wheel and defines TorchWheel::Torch.
# The wheel's own CMake package is not used, because it demands the CUDA toolkit.
#
# TORCH_ROOT names the wheel's `torch` folder, or a conda prefix with libtorch. Without it, the one that
# python3 would import is used.

if(NOT TORCH_ROOT)
    folder_of_python_package(torch found_root)
    set(TORCH_ROOT "${found_root}" CACHE PATH "The torch folder of a PyTorch wheel" FORCE)
endif()

if(EXISTS "${TORCH_ROOT}/lib/libtorch_cpu.so")
    set(TorchWheel_LIBRARY "${TORCH_ROOT}/lib/libtorch_cpu.so")
    file(STRINGS "${TORCH_ROOT}/include/torch/headeronly/version.h" version_line REGEX "\"[0-9]+\\.[0-9]+\\.[0-9]+")
    string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" TorchWheel_VERSION "${version_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(TorchWheel
    REQUIRED_VARS TorchWheel_LIBRARY
    VERSION_VAR TorchWheel_VERSION
    REASON_FAILURE_MESSAGE "Install PyTorch with pip, or pass -DTORCH_ROOT=<site-packages>/torch.")

if(TorchWheel_FOUND AND NOT TARGET TorchWheel::Torch)
    add_library(TorchWheel::Torch INTERFACE IMPORTED)
    set_target_properties(TorchWheel::Torch PROPERTIES WHEEL_VERSION ${TorchWheel_VERSION})
    target_include_directories(TorchWheel::Torch INTERFACE
        "${TORCH_ROOT}/include" "${TORCH_ROOT}/include/torch/csrc/api/include")
    target_link_libraries(TorchWheel::Torch INTERFACE "${TorchWheel_LIBRARY}" "${TORCH_ROOT}/lib/libc10.so")

    # conda-forge's needs a newer C++ library than the compiler may have, and brings it.
    if(EXISTS "${TORCH_ROOT}/lib/libstdc++.so.6")
        target_link_libraries(TorchWheel::Torch INTERFACE "${TORCH_ROOT}/lib/libstdc++.so.6")
    endif()

    # For sources that call at::parallel_for, which must run on the same OpenMP library as LibTorch.
    file(GLOB bundled_openmp "${TORCH_ROOT}/lib/libgomp*.so*")
    add_library(TorchWheel::OpenMP INTERFACE IMPORTED)
    target_compile_options(TorchWheel::OpenMP INTERFACE -fopenmp)
    target_link_libraries(TorchWheel::OpenMP INTERFACE "$<IF:$<BOOL:${bundled_openmp}>,${bundled_openmp},gomp>")

    # A wheel installed without its dependencies has libtorch_cuda.so but nothing for it to load.
    file(GLOB cublas "${TORCH_ROOT}/../nvidia/*/lib/libcublas.so*" "${TORCH_ROOT}/lib/libcublas*.so*")
    if(HEADSCOPE_CUDA AND cublas AND EXISTS "${TORCH_ROOT}/lib/libtorch_cuda.so")
        # No symbol of it is named, so the linker would drop it and CUDA would silently vanish.
        target_link_libraries(TorchWheel::Torch INTERFACE
            "-Wl,--push-state,--no-as-needed,${TORCH_ROOT}/lib/libtorch_cuda.so,--pop-state")
        message(STATUS "LibTorch: CPU and CUDA")
    else()
        message(STATUS "LibTorch: CPU only")
    endif()
endif()
