# Builds the example against an installed cnocl: cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_CNOCL_IS
cmake_minimum_required(VERSION 3.16)
project(mine_one LANGUAGES C)

find_package(cnocl 0.1 REQUIRED)
add_executable(mine_one mine_one.c)
target_link_libraries(mine_one PRIVATE cnocl::cnocl)
