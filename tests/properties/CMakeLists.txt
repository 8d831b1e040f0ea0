# A second, sanitised build of the parsers alone: no LibTorch and no Qt.
set(engine ${PROJECT_SOURCE_DIR}/engine)
file(GLOB_RECURSE parsers CONFIGURE_DEPENDS
    ${engine}/core/*.cpp ${engine}/io/*.cpp ${engine}/weights/*.cpp ${engine}/hub/*.cpp
    ${engine}/data/*.cpp ${engine}/text/*.cpp)
list(FILTER parsers EXCLUDE REGEX "/(core/version|io/stagedfolder|io/writerturn|data/arrow/.*)\\.cpp$")
add_library(headscope_sanitised STATIC EXCLUDE_FROM_ALL ${parsers})
# Private names differ only within a folder.
set_target_properties(headscope_sanitised PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS parsers)
    string(REGEX MATCH "([a-z]+)/[^/]+$" name ${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
endforeach()

set(sanitisers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
# The first build has warned already, and instrumented code draws false warnings from GCC.
target_compile_options(headscope_sanitised PUBLIC ${sanitisers} -O1 -g1 -w)
target_compile_definitions(headscope_sanitised PUBLIC _GLIBCXX_ASSERTIONS)
# GCC 12's runtime cannot start a position-independent program on kernels that randomise 32 bits of its address.
target_link_options(headscope_sanitised PUBLIC ${sanitisers} -no-pie)

target_link_libraries(headscope_sanitised PUBLIC headscope_parser_dependencies PRIVATE headscope_arrow)
target_precompile_headers(headscope_sanitised PRIVATE ${json_headers})
# Left out of the compilation database, so that clang-tidy sees each source once.
set_target_properties(headscope_sanitised PROPERTIES AUTOMOC OFF EXPORT_COMPILE_COMMANDS OFF)

add_executable(headscope-properties EXCLUDE_FROM_ALL main.cpp mutator.cpp parsers.cpp)
target_link_libraries(headscope-properties PRIVATE headscope_sanitised)
target_compile_definitions(headscope-properties PRIVATE TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")
set_target_properties(headscope-properties PROPERTIES AUTOMOC OFF)
foreach(parser IN ITEMS safetensors torch-zip torch-legacy tokenizers tables data-files conllu)
    add_test(NAME properties-${parser} COMMAND headscope-properties ${parser})
    set_tests_properties(properties-${parser} PROPERTIES LABELS second-tier)
endforeach()
add_dependencies(second-tier headscope-properties)
