file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(cnocl_test_support STATIC ${support_sources})
target_link_libraries(cnocl_test_support PUBLIC cnocl_measure doctest::doctest)
target_compile_definitions(cnocl_test_support PUBLIC CNOCL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                     CNOCL_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_options(cnocl_test_support PUBLIC -O0)  # Tests compile in half the time; the product stays optimised.
if(MINGW)
    target_sources(cnocl_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/support/mingw/thread_exit.cpp)
endif()
if(CNOCL_UNITY_TESTS)
    cnocl_unity(cnocl_test_support)
    # A program with its own main() must be able to leave this one out.
    set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# cnocl_add_test(NAME COMMAND...): a test that sees none of the user's config, tuned results or kernel cache.
# Exit status 77 means that it could not run, and is reported as a skip.
function(cnocl_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set(home ${PROJECT_BINARY_DIR}/test-home/${name})
    set(cache ${PROJECT_BINARY_DIR}/test-home/cache)  # Shared by all tests, so that each kernel is built once.
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77 ENVIRONMENT
        "XDG_CONFIG_HOME=${home}/config;XDG_DATA_HOME=${home}/data;XDG_CACHE_HOME=${cache};CNOCL_CONFIG=")
endfunction()

# cnocl_doctest(NAME [SLOW] [SHARED] [LINK LIBRARIES...]): the program test_NAME from this folder's sources.
# Its cases in the doctest suite "slow" become the test NAME.slow, labelled slow; those in the suite "shared", which
# read other projects' vectors from ../shared, become NAME.shared, labelled slow too.
function(cnocl_doctest name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW;SHARED" "" "LINK")
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE cnocl_test_support ${arg_LINK})
    if(CNOCL_UNITY_TESTS)
        cnocl_unity(test_${name})
    endif()
    cnocl_add_test(${name} test_${name} --test-suite-exclude=slow,shared)
    foreach(suite slow shared)
        string(TOUPPER ${suite} option)
        if(arg_${option})
            cnocl_add_test(${name}.${suite} test_${name} --test-suite=${suite})
            set_tests_properties(${name}.${suite} PROPERTIES LABELS slow)
        endif()
    endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

if(CNOCL_UNITY_TESTS AND TARGET fault_layer)
    cnocl_unity(fault_layer fuzz_readers test_soak)
endif()
