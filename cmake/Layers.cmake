# cnocl_layer(NAME FOLDER BELOW...): the static library cnocl_NAME, from every source under FOLDER.
# Of the files named *_posix.cpp and *_windows.cpp, only the target platform's are built.
function(cnocl_layer name folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(WIN32)
        list(FILTER sources EXCLUDE REGEX "_posix\\.cpp$")
    else()
        list(FILTER sources EXCLUDE REGEX "_windows\\.cpp$")
    endif()
    add_library(cnocl_${name} STATIC ${sources})
    target_include_directories(cnocl_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(cnocl_${name} PUBLIC ${ARGN})
endfunction()

# cnocl_embed(TARGET FOLDER FUNCTION): defines `EmbeddedFiles FUNCTION()`, the text of the .cl files under FOLDER.
function(cnocl_embed target folder function)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cl)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}.cpp)
    set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
    add_custom_command(
        OUTPUT ${output}
        COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder}
                -DFUNCTION=${function} -DOUTPUT=${output} -P ${script}
        DEPENDS ${files} ${script}
        VERBATIM)
    target_sources(${target} PRIVATE ${output})
endfunction()
