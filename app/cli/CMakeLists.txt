find_package(nlohmann_json 3.11 REQUIRED)

# All but the program's start, which Python does without, and which is built with MPI and without.
set(start ${CMAKE_CURRENT_SOURCE_DIR}/launch.cpp ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${start})
add_library(headscope_commands OBJECT ${sources})
target_link_libraries(headscope_commands PUBLIC headscope_api headscope_options nlohmann_json::nlohmann_json)
use_header_set(headscope_commands json)
optimise_lightly(headscope_commands)
target_compile_definitions(headscope_commands PRIVATE HEADSCOPE_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")

add_executable(headscope-cli ${start})
target_link_libraries(headscope-cli PRIVATE headscope_commands)

# For the archive. An MPI library cannot travel: it must be the one that the cluster's launcher belongs to.
add_executable(headscope-cli-portable EXCLUDE_FROM_ALL ${start})
target_link_libraries(headscope-cli-portable PRIVATE headscope_commands)
set_target_properties(headscope-cli-portable PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
optimise_lightly(headscope-cli headscope-cli-portable)

# The man page and the shells' completions, laid out as they are installed.
function(print_to file)
    get_filename_component(folder ${PROJECT_BINARY_DIR}/share/${file} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(TARGET headscope-cli POST_BUILD COMMAND headscope-cli ${ARGN} > ${PROJECT_BINARY_DIR}/share/${file})
endfunction()

print_to(man/man1/headscope-cli.1 man)
print_to(bash-completion/completions/headscope-cli completion --shell bash)
print_to(zsh/site-functions/_headscope-cli completion --shell zsh)
print_to(fish/vendor_completions.d/headscope-cli.fish completion --shell fish)

if(HEADSCOPE_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI 3.0 COMPONENTS CXX)
endif()
if(HEADSCOPE_MPI AND MPI_FOUND)
    target_link_libraries(headscope-cli PRIVATE MPI::MPI_CXX)
    target_compile_definitions(headscope-cli PRIVATE HEADSCOPE_HAS_MPI)
    set(HEADSCOPE_MPIEXEC ${MPIEXEC_EXECUTABLE} PARENT_SCOPE)
endif()
