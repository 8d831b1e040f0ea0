find_package(Qt6 REQUIRED COMPONENTS Network)

# What only `packaging/test.sh --all` needs. Its tests have the label second-tier.
add_custom_target(second-tier)
add_dependencies(second-tier headscope-click-bench headscope-clicker headscope-interval-bench headscope-record-curves
    headscope-window-check)
add_subdirectory(properties)
add_subdirectory(races)

# The suites spend their time in the product, and optimising them would double the time to compile them.
add_compile_options(-O0)

# LibTorch and Qt cannot share a source file, so tests reach the model's insides through plain functions.
file(GLOB probes CONFIGURE_DEPENDS support/*probes.cpp)
add_library(headscope_probes STATIC ${probes})
target_link_libraries(headscope_probes PRIVATE headscope_train)
set_target_properties(headscope_probes PROPERTIES AUTOMOC OFF)

add_library(headscope-no-locks MODULE support/nolocks.cpp)
set_target_properties(headscope-no-locks PROPERTIES AUTOMOC OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# One executable for all suites, because linking LibTorch is slow.
file(GLOB suites CONFIGURE_DEPENDS engine/*test.cpp app/*test.cpp)
add_executable(headscope-tests support/main.cpp support/fixture.cpp support/mockhub.cpp ${suites})
target_link_libraries(headscope-tests PRIVATE
    headscope_gui headscope_data headscope_hub headscope_jinja headscope_probes Qt6::Network Qt6::Test)
target_precompile_headers(headscope-tests PRIVATE ${qt_headers} <QTest> <nlohmann/json.hpp>)
add_dependencies(headscope-tests headscope headscope-cli headscope-no-locks headscope-simulated-gpu)
target_compile_definitions(headscope-tests PRIVATE
    FIXTURE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" MPI_LAUNCHER="${HEADSCOPE_MPIEXEC}")
foreach(source IN LISTS suites)
    get_filename_component(suite ${source} NAME_WE)
    add_test(NAME ${suite} COMMAND headscope-tests ${suite})
    # Suites run side by side, and OpenMP's threads wait for each other where they lack a core.
    if(suite MATCHES "^(attention|fastpath|inference|randomuse|ranks|realjobs|speed)test$")
        set_tests_properties(${suite} PROPERTIES PROCESSORS 2)
    else()
        set_tests_properties(${suite} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)
    endif()
endforeach()
set_tests_properties(gputest publicdatatest randomusetest rankstest replaytest PROPERTIES LABELS second-tier)
set_tests_properties(jobstest PROPERTIES LABELS jobs)
set_tests_properties(realjobstest PROPERTIES LABELS "jobs;second-tier" TIMEOUT 2400
    ENVIRONMENT QTEST_FUNCTION_TIMEOUT=1800000)

add_test(NAME command-reference
    COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/interface/write_reference.py $<TARGET_FILE:headscope-cli> --check)
add_test(NAME transformers COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/reference/run-transformers.sh)
add_test(NAME reference-cases COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/reference/check_cases.py)
add_test(NAME python COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh)
set_tests_properties(python transformers reference-cases PROPERTIES LABELS second-tier TIMEOUT 1800 PROCESSORS 2
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} ENVIRONMENT HEADSCOPE_CLI=$<TARGET_FILE:headscope-cli>)

add_executable(headscope-tokenize-lines EXCLUDE_FROM_ALL reference/tokenizelines.cpp)
target_link_libraries(headscope-tokenize-lines PRIVATE headscope_text)
set_target_properties(headscope-tokenize-lines PROPERTIES AUTOMOC OFF)
add_dependencies(second-tier headscope-tokenize-lines)
