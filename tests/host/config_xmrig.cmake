# Checks the section that `COMMAND config xmrig` prints for CONFIG.

execute_process(COMMAND ${COMMAND} config xmrig --config ${CONFIG} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

function(expect value mode)
    string(JSON found ${mode} "${text}" cuda ${ARGN})
    if(NOT found STREQUAL value)
        message(FATAL_ERROR "${ARGN} is ${found}, not ${value}, in\n${text}")
    endif()
endfunction()

expect(24 LENGTH)  # Three keys and 21 algorithms.
expect(ON GET enabled)
expect(${LIBRARY} GET loader)
expect(0 GET cn/0 0 index)  # XMRig turns this one off unless it has a profile.
expect(8 GET cn/upx2 0 blocks)
expect(2 GET cn/upx2 0 threads)
expect(OFF GET cn/gpu)
