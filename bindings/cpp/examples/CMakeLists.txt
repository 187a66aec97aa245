# Copy this folder anywhere to build the example against an installed tickbus.
cmake_minimum_required(VERSION 3.16...3.31)
project(tickbus_cards LANGUAGES CXX)

if(NOT TARGET tickbus::tickbus)
    find_package(tickbus 0.1 REQUIRED)
endif()

add_executable(cards cards.cpp)
target_link_libraries(cards PRIVATE tickbus::tickbus)
add_custom_target(run_cards COMMAND cards USES_TERMINAL)
