find_package(CLI11 REQUIRED)

# CLI11 is slow to compile, so both programs share this one source.
add_library(headscope_options STATIC parser.cpp)
target_link_libraries(headscope_options PUBLIC headscope_core PRIVATE CLI11::CLI11)
optimise_lightly(headscope_options)
