# Fails unless LIBRARY exports exactly the calls of HEADER and XMRig's 20, and is marked never to be unloaded.

set(expected version init pluginVersion deviceCount alloc release deviceInit deviceName deviceInt deviceUint deviceUlong
             lastError cnHash rxHash rxPrepare kawPowHash kawPowPrepare_v2 kawPowStopHash deviceInfo setJob)
file(READ ${HEADER} header)
string(REGEX MATCHALL "\nCNOCL_API [^(]+" declarations "${header}")
list(TRANSFORM declarations REPLACE ".* " "")
list(APPEND expected ${declarations})

execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${table}")
list(TRANSFORM exported REPLACE ".* " "")

list(SORT expected)
list(SORT exported)
if(NOT exported STREQUAL expected)
    message(FATAL_ERROR "exported: ${exported}\nexpected: ${expected}")
endif()

execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE section COMMAND_ERROR_IS_FATAL ANY)
if(NOT section MATCHES "NODELETE" OR NOT section MATCHES "libcnocl\\.so\\.1")
    message(FATAL_ERROR "the library lacks NODELETE or its soname:\n${section}")
endif()
