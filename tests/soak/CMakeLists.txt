if(WIN32)
    return()  # The soak counts its threads in /proc.
endif()

add_executable(test_soak soak_test.cpp ../host/host.cpp)
target_link_libraries(test_soak PRIVATE cnocl_test_support fault_layer)
target_compile_definitions(test_soak PRIVATE CNOCL_LIBRARY="$<TARGET_FILE:cnocl>"
                                             CNOCL_FAULT_LAYER="$<TARGET_FILE:fault_layer>")
add_dependencies(test_soak cnocl)
cnocl_add_test(soak test_soak)
set_tests_properties(soak PROPERTIES LABELS slow)
