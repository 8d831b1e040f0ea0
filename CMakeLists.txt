cmake_minimum_required(VERSION 3.25)
project(Headscope VERSION 0.1.0 LANGUAGES CXX)

option(HEADSCOPE_GUI "Build the window and the Qt Test suites" ON)
option(BUILD_TESTING "With the window, build the suites too" ON)
option(HEADSCOPE_PYTHON "Build the Python package, into python/ of the build folder" OFF)
option(HEADSCOPE_CUDA "Link LibTorch's CUDA half where the wheel has it" ON)
option(HEADSCOPE_ARROW "Read Parquet and Arrow files, with the libraries of the pyarrow wheel" ON)
option(HEADSCOPE_MPI "Let the CLI share its work under mpirun or srun, where MPI is installed" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Half of a source's time goes to the templates that all of them use, so a unit compiles several sources.
option(CMAKE_UNITY_BUILD "Compile several sources at once" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/packaging/cmake)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Relative paths let separate checkouts share the cache. Precompiled headers need the sloppiness.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_INODECACHE=1
        CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
endif()

# Options structs are filled with designated initialisers that leave the defaults out.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# __FILE__ then names no checkout.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# GCC takes the sources of a unit for headers, in which private types would be a mistake.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports overlapping copies inside std::string's own concatenation (GCC bug 105329).
    add_compile_options(-Wno-restrict)
endif()
include_directories(${PROJECT_SOURCE_DIR})
include(HeaderSets)

# For targets without hot loops, which then compile about a third sooner.
function(optimise_lightly)
    foreach(target IN LISTS ARGN)
        target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
    endforeach()
endfunction()

# In the Python that the package is built for, or else in python3.
function(folder_of_python_package name variable)
    find_program(Python_EXECUTABLE python3)
    execute_process(COMMAND ${Python_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/packaging/python/libraries.py ${name}
        OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(${variable} "${folder}" PARENT_SCOPE)
endfunction()

add_subdirectory(engine)
add_subdirectory(app/options)
add_subdirectory(app/cli)
if(HEADSCOPE_PYTHON)
    add_subdirectory(app/python)
endif()

if(HEADSCOPE_GUI)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport Svg Test)
    find_package(QCustomPlotQt6 REQUIRED)
    set(CMAKE_AUTOMOC ON)
    # moc reads no generated header, so the window need not wait for the engine to be built.
    set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
    # moc needs neither the standard library's headers, some of which it cannot parse, nor JSON's. They double its time.
    list(FILTER CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES EXCLUDE REGEX "/c\\+\\+/")
    set(CMAKE_AUTOMOC_MOC_OPTIONS -DINCLUDE_NLOHMANN_JSON_HPP_ -DFMT_FORMAT_H_)
    add_subdirectory(widgets)
    add_subdirectory(app/gui)
    add_subdirectory(tests/bench EXCLUDE_FROM_ALL)
    add_subdirectory(tests/simulatedgpu EXCLUDE_FROM_ALL)
    if(BUILD_TESTING)
        enable_testing()
        add_subdirectory(tests)
    endif()
endif()

if(NOT SKBUILD)
    add_subdirectory(packaging)
endif()
