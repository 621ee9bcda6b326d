# Script run by cnocl_embed: writes FILES into OUTPUT as raw string literals, returned by FUNCTION.
# Each is named by its path within FOLDER.

set(entries "")
foreach(path IN LISTS FILES)
    file(RELATIVE_PATH name ${FOLDER} ${path})
    file(READ ${path} text)
    string(APPEND entries "        {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

string(REGEX MATCH "^(.*)::([a-z_]+)$" unused ${FUNCTION})
file(WRITE ${OUTPUT} "#include \"opencl/runtime/source.hpp\"

namespace ${CMAKE_MATCH_1} {
cnocl::opencl::EmbeddedFiles ${CMAKE_MATCH_2}() {
    return {
${entries}    };
}
}
")
