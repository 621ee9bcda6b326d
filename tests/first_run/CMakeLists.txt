if(WIN32)
    return()  # Wine's OpenCL loads no layers.
endif()

foreach(name systems geforce)
    cnocl_add_test(first_run.${name} ${CMAKE_COMMAND} -E env CNOCL_COMMAND=$<TARGET_FILE:cnocl_cli>
                   CNOCL_LIBRARY=$<TARGET_FILE:cnocl> CNOCL_FAULT_LAYER=$<TARGET_FILE:fault_layer>
                   FAKE_NVML=$<TARGET_FILE:fake_nvml>
                   PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/tests/rig
                   python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endforeach()
set_tests_properties(first_run.geforce PROPERTIES LABELS slow)
