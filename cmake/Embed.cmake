# Script run by cnocl_embed: writes FILES into OUTPUT as raw string literals, returned by FUNCTION.

set(entries "")
foreach(path IN LISTS FILES)
    get_filename_component(name ${path} NAME)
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
