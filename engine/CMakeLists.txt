find_path(Boost_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
find_path(Protozero_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_package(CURL REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibArchive 3.4 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_package(TorchWheel 2.11 REQUIRED GLOBAL)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(pugixml 1.11 REQUIRED)

# For libraries that bring no CMake package.
function(import_library target library header)
    find_library(${target}_LIBRARY ${library} REQUIRED)
    find_path(${target}_INCLUDE_DIR ${header} REQUIRED)
    add_library(${target} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES
        IMPORTED_LOCATION ${${target}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${target}_INCLUDE_DIR})
endfunction()

import_library(Pcre2 pcre2-8 pcre2.h)
import_library(SentencePiece sentencepiece sentencepiece_processor.h)
import_library(SentencePieceTrainer sentencepiece_train sentencepiece_trainer.h)
import_library(Utf8proc utf8proc utf8proc.h)
import_library(YamlCpp yaml-cpp yaml-cpp/yaml.h)

# Each folder is one library, which may link only those above it in this file.
function(add_engine_library folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/data/arrow/")
    add_library(headscope_${folder} STATIC ${sources})
    target_link_libraries(headscope_${folder} ${ARGN})
endfunction()

# One source sees Arrow's headers, and is compiled into whatever links this.
add_library(headscope_arrow INTERFACE)
if(HEADSCOPE_ARROW)
    find_package(ArrowWheel 25 REQUIRED GLOBAL)
    target_link_libraries(headscope_arrow INTERFACE ArrowWheel::Parquet)
    target_sources(headscope_arrow INTERFACE data/arrow/arrowtable.cpp)
else()
    target_sources(headscope_arrow INTERFACE data/arrow/noarrow.cpp)
endif()

# LibTorch brings the headers of another fmt, which would not fit the system's library.
add_engine_library(core PUBLIC fmt::fmt-header-only PRIVATE Utf8proc)
add_engine_library(jobs PUBLIC headscope_core Threads::Threads)
add_engine_library(io PUBLIC headscope_core nlohmann_json::nlohmann_json PRIVATE Iconv::Iconv OpenSSL::Crypto)
add_engine_library(jinja PUBLIC headscope_core nlohmann_json::nlohmann_json)
add_engine_library(weights PUBLIC headscope_io)
add_engine_library(hub PUBLIC headscope_weights PRIVATE CURL::libcurl)
add_engine_library(data PUBLIC headscope_io
    PRIVATE headscope_hub headscope_arrow LibArchive::LibArchive Utf8proc YamlCpp ZLIB::ZLIB pugixml::pugixml)
add_engine_library(text PUBLIC headscope_hub PRIVATE OpenSSL::Crypto Pcre2 SentencePiece Utf8proc)
add_engine_library(model PUBLIC headscope_text TorchWheel::Torch TorchWheel::OpenMP PRIVATE ${CMAKE_DL_LIBS})
add_engine_library(task PUBLIC headscope_model headscope_data headscope_jobs headscope_jinja PRIVATE Utf8proc)
add_engine_library(probe PUBLIC headscope_task)
add_engine_library(circuit PUBLIC headscope_probe)
add_engine_library(export PUBLIC headscope_task)
add_engine_library(prune PUBLIC headscope_probe)
add_engine_library(train PUBLIC headscope_prune headscope_export PRIVATE SentencePieceTrainer SentencePiece)
add_engine_library(study PUBLIC headscope_probe)
add_engine_library(analyses PUBLIC headscope_study headscope_train headscope_circuit)
add_engine_library(report PUBLIC headscope_analyses)
# Private links keep LibTorch's headers from reaching the applications.
add_engine_library(api PUBLIC headscope_core PRIVATE headscope_report)

target_include_directories(headscope_task SYSTEM PRIVATE ${Boost_INCLUDE_DIR})
target_include_directories(headscope_export SYSTEM PRIVATE ${Protozero_INCLUDE_DIR})

add_header_set(standard fmt::fmt-header-only)
add_header_set(json fmt::fmt-header-only nlohmann_json::nlohmann_json)
add_header_set(torch fmt::fmt-header-only nlohmann_json::nlohmann_json TorchWheel::Torch TorchWheel::OpenMP)
use_header_set(headscope_core standard)
foreach(folder IN ITEMS io jinja weights hub data text)
    use_header_set(headscope_${folder} json)
endforeach()
foreach(folder IN ITEMS model task probe circuit export prune train study analyses report api)
    use_header_set(headscope_${folder} torch)
endforeach()

optimise_lightly(headscope_hub headscope_export headscope_study headscope_report headscope_api)

# Compact exports carry these scripts, so the engine holds them and needs no files of its own.
function(embed_script name function)
    set(script ${PROJECT_SOURCE_DIR}/resources/python/${name}.py)
    set(generator ${PROJECT_SOURCE_DIR}/packaging/cmake/EmbedFile.cmake)
    add_custom_command(OUTPUT ${name}.cpp DEPENDS ${script} ${generator} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DINPUT=${script} -DOUTPUT=${name}.cpp -DHEADER=engine/export/scripts.h
            -DFUNCTION=${function} -P ${generator})
    target_sources(headscope_export PRIVATE ${name}.cpp)
endfunction()

embed_script(load_pruned loadPrunedScript)
embed_script(to_onnx toOnnxScript)

set_source_files_properties(core/version.cpp PROPERTIES COMPILE_DEFINITIONS HEADSCOPE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(model/attention/attentionkernel.cpp
    model/kernels/cpukernels.cpp model/kernels/int8product.cpp model/kernels/panelproduct.cpp
    PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)

# The outside libraries of the parsers, for their sanitised build in tests/properties.
set(parser_links
    fmt::fmt-header-only nlohmann_json::nlohmann_json OpenSSL::Crypto Pcre2 SentencePiece Utf8proc pugixml::pugixml
    CURL::libcurl Iconv::Iconv LibArchive::LibArchive YamlCpp ZLIB::ZLIB)
add_library(headscope_parser_dependencies INTERFACE)
target_link_libraries(headscope_parser_dependencies INTERFACE ${parser_links})
