cnocl_doctest(settings)

if(NOT CMAKE_CROSSCOMPILING)
    cnocl_add_test(settings.commands python3 ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py $<TARGET_FILE:cnocl_cli>)
endif()
