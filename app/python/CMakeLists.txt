find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# The whole package is put together here, so that PYTHONPATH=build/python serves without installing.
set(package ${PROJECT_BINARY_DIR}/python/headscope)

Python_add_library(headscope_engine_module MODULE WITH_SOABI calls.cpp module.cpp)
target_link_libraries(headscope_engine_module PRIVATE headscope_commands pybind11::headers)
# The process may hold other releases of fmt and nlohmann/json, which must not meet these.
target_link_options(headscope_engine_module PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(headscope_engine_module PROPERTIES
    OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)
optimise_lightly(headscope_engine_module)

file(GLOB sources CONFIGURE_DEPENDS headscope/*.py headscope/*.pyi headscope/py.typed)
list(APPEND sources ${PROJECT_SOURCE_DIR}/resources/python/load_pruned.py)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME)
    add_custom_command(OUTPUT ${package}/${name} DEPENDS ${source} COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package})
    list(APPEND package_files ${package}/${name})
endforeach()

get_target_property(torch_version TorchWheel::Torch WHEEL_VERSION)
set(arrow_version None)
if(HEADSCOPE_ARROW)
    get_target_property(arrow_version ArrowWheel::Parquet WHEEL_VERSION)
    set(arrow_version \"${arrow_version}\")
endif()
file(CONFIGURE OUTPUT ${package}/_built.py CONTENT
    "VERSION: str = \"${PROJECT_VERSION}\"\nTORCH: str = \"${torch_version}\"\nPYARROW: str | None = ${arrow_version}\n")

set(generated ${package}/_commands.py ${package}/_commands.pyi)
add_custom_command(OUTPUT ${generated} DEPENDS headscope_engine_module write_commands.py VERBATIM
    COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_commands.py ${package})
add_custom_target(headscope-python ALL DEPENDS ${package_files} ${generated})

if(SKBUILD)
    install(FILES ${package_files} ${generated} ${package}/_built.py DESTINATION headscope COMPONENT python)
    install(TARGETS headscope_engine_module DESTINATION headscope COMPONENT python)
    install(FILES _headscope_cli.py DESTINATION . COMPONENT python)
    install(TARGETS headscope-cli DESTINATION headscope/bin COMPONENT python)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/fixtures DESTINATION headscope/share/headscope COMPONENT python
        PATTERN tokenizers EXCLUDE)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION ${SKBUILD_DATA_DIR} COMPONENT python)
endif()
