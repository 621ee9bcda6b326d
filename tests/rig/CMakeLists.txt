if(WIN32)
    return()  # Wine's OpenCL loads no layers.
endif()

foreach(name start troubles)
    cnocl_add_test(rig.${name} ${CMAKE_COMMAND} -E env CNOCL_COMMAND=$<TARGET_FILE:cnocl_cli>
                   CNOCL_LIBRARY=$<TARGET_FILE:cnocl> CNOCL_FAULT_LAYER=$<TARGET_FILE:fault_layer>
                   FAKE_NVML=$<TARGET_FILE:fake_nvml> python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(rig.${name} PROPERTIES LABELS slow)
endforeach()
