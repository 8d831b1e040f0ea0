find_package(Qt6 REQUIRED COMPONENTS Network)

# LibTorch and Qt cannot share a source file, so tests reach the model's insides through plain functions.
file(GLOB probes CONFIGURE_DEPENDS support/*probes.cpp)
add_library(headscope_probes STATIC ${probes})
target_link_libraries(headscope_probes PRIVATE headscope_train)
use_header_set(headscope_probes torch)
set_target_properties(headscope_probes PROPERTIES AUTOMOC OFF)

add_library(headscope-simulated-gpu MODULE simulatedgpu/device.cpp simulatedgpu/operators.cpp)
target_link_libraries(headscope-simulated-gpu PRIVATE TorchWheel::Torch)
set_target_properties(headscope-simulated-gpu PROPERTIES AUTOMOC OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# One executable for all suites, because linking LibTorch is slow.
file(GLOB suites CONFIGURE_DEPENDS engine/*test.cpp app/*test.cpp)
add_executable(headscope-tests support/main.cpp support/fixture.cpp support/mockhub.cpp ${suites})
target_link_libraries(headscope-tests PRIVATE
    headscope_gui headscope_io headscope_probes Qt6::Network Qt6::Test)
target_precompile_headers(headscope-tests PRIVATE ${qt_headers} <QTest> <nlohmann/json.hpp>)
add_dependencies(headscope-tests headscope headscope-cli headscope-simulated-gpu)
set_source_files_properties(support/fixture.cpp PROPERTIES
    COMPILE_DEFINITIONS FIXTURE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
set_source_files_properties(app/rankstest.cpp PROPERTIES COMPILE_DEFINITIONS MPI_LAUNCHER="${HEADSCOPE_MPIEXEC}")
foreach(source IN LISTS suites)
    get_filename_component(suite ${source} NAME_WE)
    add_test(NAME ${suite} COMMAND headscope-tests ${suite})
endforeach()

foreach(script IN ITEMS transformers reference-cases)
    add_test(NAME ${script}
        COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/reference/run-${script}.sh
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${script} PROPERTIES
        SKIP_RETURN_CODE 77 LABELS downloads TIMEOUT 1800 ENVIRONMENT HEADSCOPE_CLI=$<TARGET_FILE:headscope-cli>)
endforeach()

add_subdirectory(properties)
add_subdirectory(races)
add_subdirectory(bench)

add_executable(headscope-tokenize-lines reference/tokenizelines.cpp)
target_link_libraries(headscope-tokenize-lines PRIVATE headscope_text)
set_target_properties(headscope-tokenize-lines PROPERTIES AUTOMOC OFF)
