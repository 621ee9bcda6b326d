cnocl_doctest(host SLOW)
target_compile_definitions(test_host PRIVATE CNOCL_LIBRARY="$<TARGET_FILE:cnocl>")
add_dependencies(test_host cnocl)

if(NOT WIN32)
    set(here ${CMAKE_CURRENT_SOURCE_DIR})
    cnocl_add_test(host.exports ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:cnocl> -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
                   -DHEADER=${PROJECT_SOURCE_DIR}/backend/include/cnocl/cnocl.h -P ${here}/exports.cmake)
    cnocl_add_test(host.config_xmrig ${CMAKE_COMMAND} -DCOMMAND=$<TARGET_FILE:cnocl_cli> -DCONFIG=${here}/config.json
                   -DLIBRARY=$<TARGET_LINKER_FILE:cnocl> -P ${here}/config_xmrig.cmake)
    # Skipped unless CNOCL_MINER and CNOCL_POOL name programs.
    cnocl_add_test(host.real_miner ${here}/real_miner.py --library $<TARGET_FILE:cnocl>)
    set_tests_properties(host.real_miner PROPERTIES LABELS slow)
endif()
