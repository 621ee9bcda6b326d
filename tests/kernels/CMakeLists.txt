cnocl_doctest(kernels SLOW SHARED)

if(NOT WIN32)
    cnocl_add_test(kernels.oclgrind ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh $<TARGET_FILE:test_kernels>)
    set_tests_properties(kernels.oclgrind PROPERTIES LABELS slow)
endif()
set_tests_properties(kernels.slow PROPERTIES COST 1000)  # The longest test starts first, beside the others.
