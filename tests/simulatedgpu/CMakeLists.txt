add_library(headscope-simulated-gpu MODULE device.cpp fusedattention.cpp operators.cpp)
target_link_libraries(headscope-simulated-gpu PRIVATE TorchWheel::Torch)
# It spends its time in LibTorch.
target_compile_options(headscope-simulated-gpu PRIVATE -O0)
set_target_properties(headscope-simulated-gpu PROPERTIES AUTOMOC OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
