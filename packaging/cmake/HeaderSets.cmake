# Precompiled headers, which more than halve the time to build. They hold other projects' headers only, so no edit
# here rebuilds them. -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON builds without.

set(standard_headers
    <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <cstdint> <filesystem> <fstream> <functional> <future>
    <iomanip> <list> <map> <memory> <numeric> <optional> <ranges> <set> <span> <sstream> <string> <unordered_map>
    <vector>)
set(json_headers ${standard_headers} <fmt/format.h> <nlohmann/json.hpp>)
set(torch_headers ${json_headers} <ATen/TensorOperators.h> <ATen/core/Tensor.h>)
set(qt_headers ${standard_headers}
    <QApplication> <QBoxLayout> <QComboBox> <QLabel> <QLineEdit> <QMenu> <QPushButton> <QUndoStack> <QWidget>)

# add_header_set(NAME LIBRARY...) compiles NAME_headers once, for all targets that call use_header_set(TARGET NAME).
function(add_header_set name)
    file(CONFIGURE OUTPUT ${name}headers.cpp CONTENT "")
    add_library(headscope_${name}_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}headers.cpp)
    target_link_libraries(headscope_${name}_headers PRIVATE ${ARGN})
    target_precompile_headers(headscope_${name}_headers PRIVATE ${${name}_headers})
endfunction()

function(use_header_set target name)
    target_precompile_headers(${target} REUSE_FROM headscope_${name}_headers)
endfunction()
