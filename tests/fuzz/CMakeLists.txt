# readers.cpp is a libFuzzer target. driver.cpp stands in for libFuzzer, so that any compiler gives a seeded run.
add_executable(fuzz_readers readers.cpp driver.cpp)
target_link_libraries(fuzz_readers PRIVATE cnocl_plan)
cnocl_add_test(fuzz fuzz_readers 1 5000 ${PROJECT_SOURCE_DIR}/tests/samples/configs ${CMAKE_CURRENT_SOURCE_DIR}/seeds
               ${PROJECT_SOURCE_DIR}/config.json.example)
