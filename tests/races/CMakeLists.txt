# The job system under ThreadSanitizer, which needs every library that takes a lock to be built with it.
add_executable(headscope-races main.cpp ${PROJECT_SOURCE_DIR}/engine/jobs/jobrunner.cpp)
target_compile_options(headscope-races PRIVATE -fsanitize=thread -O1 -g1)
target_link_options(headscope-races PRIVATE -fsanitize=thread)
set_target_properties(headscope-races PROPERTIES AUTOMOC OFF UNITY_BUILD OFF)
add_test(NAME races COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:headscope-races>)
