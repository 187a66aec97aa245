cmake_minimum_required(VERSION 3.16...3.31)

get_filename_component(checkout "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
file(STRINGS "${checkout}/bindings/c/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")

# A game in plain C should not need a C++ compiler.
project(tickbus VERSION ${version} LANGUAGES NONE)
set(is_top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(is_top_level ON)
    enable_language(CXX)
endif()

option(TICKBUS_SHARED "Link tickbus as a shared library" ${BUILD_SHARED_LIBS})
option(TICKBUS_INSTALL "Add tickbus's install rules" ${is_top_level})
option(TICKBUS_EXAMPLES "Build tickbus's example" ${is_top_level})
set(TICKBUS_CARGO_PROFILE release CACHE STRING "Cargo's profile, for every build type: release or dev")
set(TICKBUS_CARGO_TARGET "" CACHE STRING "Rust's target triple, if it is not the host")

include(cmake/cargo.cmake)

set(tickbus_library_dir "${PROJECT_BINARY_DIR}")
set(tickbus_runtime_dir "${PROJECT_BINARY_DIR}")
set(tickbus_c_include_dir "${checkout}/bindings/c/include")
set(tickbus_include_dir "${PROJECT_SOURCE_DIR}/include")
configure_file(cmake/tickbus-targets.cmake.in tickbus-targets.cmake @ONLY)
set(tickbus_scope GLOBAL)
include("${PROJECT_BINARY_DIR}/tickbus-targets.cmake")
add_dependencies(tickbus::c tickbus_cargo)

if(TICKBUS_INSTALL)
    include(cmake/install.cmake)
endif()
if(TICKBUS_EXAMPLES)
    add_subdirectory(examples)
endif()
