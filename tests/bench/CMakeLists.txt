find_package(nlohmann_json 3.11 REQUIRED)

add_executable(headscope-click-bench clicklatency.cpp)
target_link_libraries(headscope-click-bench PRIVATE headscope_gui Qt6::Test)

add_executable(headscope-window-check windowcheck.cpp)
target_link_libraries(headscope-window-check PRIVATE headscope_gui Qt6::Test)

add_executable(headscope-clicker clicker.cpp)
target_link_libraries(headscope-clicker PRIVATE headscope_api nlohmann_json::nlohmann_json)

add_executable(headscope-interval-bench intervals.cpp)
target_link_libraries(headscope-interval-bench PRIVATE headscope_probe)

add_executable(headscope-record-curves recordcurves.cpp)
target_link_libraries(headscope-record-curves PRIVATE headscope_analyses)
set_target_properties(headscope-clicker headscope-interval-bench headscope-record-curves PROPERTIES AUTOMOC OFF)
