cnocl_doctest(api SLOW LINK cnocl)

# The example of docs/api.md, which also shows that the header is plain C.
add_executable(mine_one ${PROJECT_SOURCE_DIR}/examples/mine_one.c)
set_target_properties(mine_one PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(mine_one PRIVATE cnocl)
cnocl_add_test(api.example mine_one)

if(NOT WIN32)
    add_executable(mine_jobs ${PROJECT_SOURCE_DIR}/examples/mine_jobs.c)
    target_link_libraries(mine_jobs PRIVATE cnocl Threads::Threads)
    cnocl_add_test(api.mine_jobs mine_jobs)

    # Labelled slow, because Python cannot load a library that was built with a sanitizer.
    cnocl_add_test(api.verify_shares python3 ${PROJECT_SOURCE_DIR}/examples/verify_shares.py $<TARGET_FILE:cnocl>)
    set_tests_properties(api.verify_shares PROPERTIES LABELS slow PASS_REGULAR_EXPRESSION "accepted 19, rejected \\[7\\]")
endif()
