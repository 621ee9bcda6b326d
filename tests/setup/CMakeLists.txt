if(WIN32)
    return()  # Wine's OpenCL loads no layers.
endif()

add_library(file_faults MODULE file_faults.cpp)
target_link_libraries(file_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(file_faults PROPERTIES CXX_VISIBILITY_PRESET default)

foreach(name cards faults pools)
    cnocl_add_test(setup.${name} ${CMAKE_COMMAND} -E env CNOCL_COMMAND=$<TARGET_FILE:cnocl_cli>
                   CNOCL_FAULT_LAYER=$<TARGET_FILE:fault_layer> FILE_FAULTS=$<TARGET_FILE:file_faults>
                   PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli
                   python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/setup_${name}_test.py)
endforeach()
set_tests_properties(setup.faults PROPERTIES LABELS slow)
