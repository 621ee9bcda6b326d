cnocl_add_test(layering ${CMAKE_CURRENT_SOURCE_DIR}/layering.sh ${PROJECT_SOURCE_DIR}/scripts/layering.py)
cnocl_add_test(tidy ${CMAKE_CURRENT_SOURCE_DIR}/tidy.sh ${PROJECT_SOURCE_DIR}/scripts/tidy.py ${CMAKE_CXX_COMPILER})
