cnocl_doctest(autotune SLOW LINK cnocl_children)

# Stand-ins for what lies outside the product: a driver that mishandles some settings, and NVML.
add_library(bad_driver MODULE modules/bad_driver.cpp)
target_link_libraries(bad_driver PRIVATE OpenCL::OpenCL)
add_library(fake_nvml MODULE modules/fake_nvml.cpp)
target_link_options(fake_nvml PRIVATE LINKER:-soname,libnvidia-ml.so.1)  # Once it is loaded, it passes for NVML.
set_target_properties(bad_driver fake_nvml PROPERTIES CXX_VISIBILITY_PRESET default)

add_dependencies(test_autotune cnocl_cli bad_driver fake_nvml)
target_compile_definitions(test_autotune PRIVATE CNOCL_COMMAND="$<TARGET_FILE:cnocl_cli>"
                           BAD_DRIVER="$<TARGET_FILE:bad_driver>" FAKE_NVML="$<TARGET_FILE:fake_nvml>")
