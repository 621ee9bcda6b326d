if(WIN32)
    return()  # .ci/windows-package runs the command under Wine.
endif()

foreach(name everyday faults heat mining report settings setup verify)
    cnocl_add_test(cli.${name} ${CMAKE_COMMAND} -E env CNOCL_COMMAND=$<TARGET_FILE:cnocl_cli>
                   CNOCL_FAULT_LAYER=$<TARGET_FILE:fault_layer> python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endforeach()
set_tests_properties(cli.faults cli.heat cli.report cli.verify PROPERTIES LABELS slow)
