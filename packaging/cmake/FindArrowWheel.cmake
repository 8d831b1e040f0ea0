# Finds Apache Arrow's C++ libraries inside a pyarrow wheel and defines ArrowWheel::Parquet.
#
# ARROW_ROOT names the wheel's `pyarrow` folder, or a conda prefix. Without it, the one that set-up puts beside
# PyTorch's is used, or else the one that python3 would import.

if(NOT ARROW_ROOT)
    get_filename_component(found_root "${TORCH_ROOT}/../pyarrow" ABSOLUTE)
    if(SKBUILD OR NOT EXISTS "${found_root}")
        folder_of_python_package(pyarrow found_root)
    endif()
    set(ARROW_ROOT "${found_root}" CACHE PATH "The pyarrow folder of a wheel" FORCE)
endif()

if(EXISTS "${ARROW_ROOT}/include/arrow/util/config.h")
    file(GLOB ArrowWheel_LIBRARIES "${ARROW_ROOT}/libarrow.so.*" "${ARROW_ROOT}/libparquet.so.*"
        "${ARROW_ROOT}/lib/libarrow.so" "${ARROW_ROOT}/lib/libparquet.so")
    file(STRINGS "${ARROW_ROOT}/include/arrow/util/config.h" version_line REGEX "ARROW_VERSION_STRING")
    string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" ArrowWheel_VERSION "${version_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ArrowWheel
    REQUIRED_VARS ArrowWheel_LIBRARIES
    VERSION_VAR ArrowWheel_VERSION
    REASON_FAILURE_MESSAGE
        "Install pyarrow with pip, pass -DARROW_ROOT=<site-packages>/pyarrow, or do without: -DHEADSCOPE_ARROW=OFF.")

if(ArrowWheel_FOUND AND NOT TARGET ArrowWheel::Parquet)
    add_library(ArrowWheel::Parquet INTERFACE IMPORTED)
    set_target_properties(ArrowWheel::Parquet PROPERTIES WHEEL_VERSION ${ArrowWheel_VERSION})
    target_include_directories(ArrowWheel::Parquet INTERFACE "${ARROW_ROOT}/include")
    target_link_libraries(ArrowWheel::Parquet INTERFACE ${ArrowWheel_LIBRARIES})
    # libparquet exports an OpenSSL of its own. The system's must be loaded before it, or TLS would mix the two.
    target_link_options(ArrowWheel::Parquet INTERFACE
        "-Wl,--push-state,--no-as-needed,${OPENSSL_CRYPTO_LIBRARY},--pop-state")
endif()
