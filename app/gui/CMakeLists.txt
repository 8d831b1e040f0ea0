# A library, so that the tests drive the same window that the program shows.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(headscope_gui STATIC ${sources})
target_link_libraries(headscope_gui PUBLIC headscope_api headscope_widgets PRIVATE headscope_options Qt6::Svg)
target_precompile_headers(headscope_gui PRIVATE ${qt_headers})
optimise_lightly(headscope_gui)
file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/samples/*)
list(FILTER samples EXCLUDE REGEX "\\.(md|py)$")
qt_add_resources(headscope_gui resources
    BASE ${PROJECT_SOURCE_DIR}/resources
    PREFIX /
    FILES
        ${PROJECT_SOURCE_DIR}/resources/icons/headscope.svg
        ${samples})
file(GLOB manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/docs/images/*)
qt_add_resources(headscope_gui manual BASE ${PROJECT_SOURCE_DIR} PREFIX /manual
    FILES ${PROJECT_SOURCE_DIR}/README.md ${manual})

add_executable(headscope main.cpp)
target_link_libraries(headscope PRIVATE headscope_gui)
