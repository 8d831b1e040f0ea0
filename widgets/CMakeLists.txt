file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(headscope_widgets STATIC ${sources})
target_link_libraries(headscope_widgets
    PUBLIC headscope_core Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg)
target_precompile_headers(headscope_widgets PRIVATE ${qt_headers} <qcustomplot.h>)
qt_add_resources(headscope_widgets symbols BASE ${PROJECT_SOURCE_DIR}/resources PREFIX /
    FILES ${PROJECT_SOURCE_DIR}/resources/icons/symbols.svg)
