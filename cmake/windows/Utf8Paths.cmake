# cnocl's text is UTF-8, and so is path::string(). But MinGW's GCC 12.2 makes a path from a std::string byte by byte,
# which garbles every name outside ASCII, the user's profile folder included. A copy of its header, found before the
# original, converts from UTF-8 instead. A header without that fault is copied unchanged.

find_file(CNOCL_PATH_HEADER bits/fs_path.h PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH REQUIRED)
file(READ ${CNOCL_PATH_HEADER} text)
string(REPLACE "_UCvt : std::codecvt<wchar_t, char, std::mbstate_t>" "_UCvt : std::codecvt_utf8_utf16<wchar_t>"
       text "${text}")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/utf8-paths/bits/fs_path.h CONTENT "${text}")
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/utf8-paths)
