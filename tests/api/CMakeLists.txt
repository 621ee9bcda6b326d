cnocl_doctest(api LINK cnocl)

# The example of docs/api.md, which also shows that the header is plain C.
add_executable(mine_one ${PROJECT_SOURCE_DIR}/examples/mine_one.c)
set_target_properties(mine_one PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(mine_one PRIVATE cnocl)
cnocl_add_test(api.example mine_one)
