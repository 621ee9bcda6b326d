if(WIN32)
    return()  # Wine's OpenCL loads no layers.
endif()

cnocl_add_test(rig ${CMAKE_COMMAND} -E env CNOCL_COMMAND=$<TARGET_FILE:cnocl_cli> CNOCL_LIBRARY=$<TARGET_FILE:cnocl>
               CNOCL_FAULT_LAYER=$<TARGET_FILE:fault_layer> FAKE_NVML=$<TARGET_FILE:fake_nvml>
               python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/troubles_test.py)
set_tests_properties(rig PROPERTIES LABELS slow)
