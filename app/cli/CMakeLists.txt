find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(headscope-cli ${sources})
target_link_libraries(headscope-cli PRIVATE headscope_api CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(commandline.cpp PROPERTIES COMPILE_DEFINITIONS HEADSCOPE_VERSION="${PROJECT_VERSION}")
