if(WIN32 OR CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    return()  # Python cannot load those builds of the library.
endif()

add_library(careless_plugin MODULE careless_plugin.cpp)
set_target_properties(careless_plugin PROPERTIES CXX_VISIBILITY_PRESET default)
cnocl_add_test(compare python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare_test.py $<TARGET_FILE:cnocl>
               $<TARGET_FILE:careless_plugin>)
