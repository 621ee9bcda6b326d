cnocl_add_test(layering ${CMAKE_CURRENT_SOURCE_DIR}/layering.sh ${PROJECT_SOURCE_DIR}/scripts/layering.py)
