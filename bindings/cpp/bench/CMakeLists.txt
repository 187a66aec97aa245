cmake_minimum_required(VERSION 3.16...3.31)
project(tickbus_bench LANGUAGES CXX)

add_subdirectory(.. tickbus)
find_package(EnTT 3.12 REQUIRED)

add_executable(bench bench.cpp)
target_link_libraries(bench PRIVATE tickbus::tickbus EnTT::EnTT)
