# The tests use tickbus as a game would, by add_subdirectory. ../check builds and runs them.
cmake_minimum_required(VERSION 3.16...3.31)
project(tickbus_tests LANGUAGES C CXX)

add_subdirectory(.. tickbus)

set(CMAKE_CXX_EXTENSIONS OFF)
# Otherwise no warning in the header would be shown.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Werror)
enable_testing()

function(add_program name standard)
    cmake_parse_arguments(arg "" "" "SOURCES;OPTIONS" ${ARGN})
    add_executable(${name} ${arg_SOURCES})
    set_target_properties(${name} PROPERTIES CXX_STANDARD ${standard} CXX_STANDARD_REQUIRED ON
        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${name} PRIVATE ${arg_OPTIONS})
    target_link_options(${name} PRIVATE ${arg_OPTIONS})
    target_link_libraries(${name} PRIVATE tickbus::tickbus)
endfunction()

# The tests are compiled as one file, for speed. One of them needs main.cpp to be another.
set(tests main.cpp listeners.cpp messages.cpp saves.cpp threads.cpp timers.cpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
set(bare -fno-exceptions -fno-rtti)

add_program(sanitized 17 SOURCES ${tests} OPTIONS ${sanitizers})
add_program(for_valgrind 20 SOURCES ${tests})
add_program(without_exceptions 17 SOURCES ${tests} OPTIONS ${bare})
add_program(scenario 17 SOURCES scenario.cpp OPTIONS ${bare})
add_program(first_program_17 17 SOURCES first_program.cpp OPTIONS -O2)
add_program(first_program_20 20 SOURCES first_program.cpp)
add_executable(plain_c plain.c)
target_link_libraries(plain_c PRIVATE tickbus::c)

foreach(name sanitized without_exceptions first_program_17 first_program_20 plain_c)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
add_test(NAME valgrind COMMAND valgrind --quiet --error-exitcode=1 --leak-check=full
    --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect $<TARGET_FILE:for_valgrind>)
