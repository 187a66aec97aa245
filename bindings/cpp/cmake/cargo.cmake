# The target tickbus_cargo builds the Rust library, and copies it to this build directory.

find_program(TICKBUS_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" PATHS "$ENV{HOME}/.cargo/bin"
    "$ENV{USERPROFILE}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT TICKBUS_CARGO)
    message(FATAL_ERROR "tickbus is built by cargo. Install Rust, or set TICKBUS_CARGO to cargo's path.")
endif()

# It is cached, since CMake may configure again from a build that has another environment.
set(target_dir "${PROJECT_BINARY_DIR}/cargo")
if(NOT "$ENV{CARGO_TARGET_DIR}" STREQUAL "")
    get_filename_component(target_dir "$ENV{CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${checkout}")
endif()
set(TICKBUS_CARGO_TARGET_DIR "${target_dir}" CACHE PATH "Where cargo builds")

set(arguments --locked --package tickbus-c --profile "${TICKBUS_CARGO_PROFILE}"
    --target-dir "${TICKBUS_CARGO_TARGET_DIR}")
set(built "${TICKBUS_CARGO_TARGET_DIR}")
set(triple "${TICKBUS_CARGO_TARGET}")
if(NOT triple)
    set(triple "$ENV{CARGO_BUILD_TARGET}")
endif()
if(triple)
    list(APPEND arguments --target "${triple}")
    string(APPEND built "/${triple}")
elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "To cross-compile tickbus, set TICKBUS_CARGO_TARGET to Rust's target triple.")
endif()
if(TICKBUS_CARGO_PROFILE STREQUAL "dev")
    string(APPEND built "/debug")
else()
    string(APPEND built "/${TICKBUS_CARGO_PROFILE}")
endif()

# What cargo calls the files, and what Rust's standard library needs of the system.
set(tickbus_kind STATIC)
set(tickbus_file libtickbus_c.a)
set(tickbus_import_file "")
if(WIN32)
    set(tickbus_system_libraries kernel32 ntdll userenv ws2_32 dbghelp advapi32 bcrypt)
elseif(APPLE)
    set(tickbus_system_libraries "")
elseif(ANDROID)
    set(tickbus_system_libraries m dl log)
else()
    set(tickbus_system_libraries pthread m ${CMAKE_DL_LIBS} rt util)
endif()
if(TICKBUS_SHARED)
    set(tickbus_kind SHARED)
    set(tickbus_file "libtickbus_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
    # For the game's own std::thread.
    list(FILTER tickbus_system_libraries INCLUDE REGEX "^pthread$")
endif()
if(TICKBUS_SHARED AND WIN32)
    set(tickbus_file tickbus_c.dll)
    set(tickbus_import_file tickbus_c.dll.lib)
    if(MINGW)
        set(tickbus_import_file libtickbus_c.dll.a)
    endif()
elseif(WIN32 AND NOT MINGW)
    set(tickbus_file tickbus_c.lib)
endif()

set(originals "")
set(copies "")
foreach(file ${tickbus_file} ${tickbus_import_file})
    list(APPEND originals "${built}/${file}")
    list(APPEND copies "${PROJECT_BINARY_DIR}/${file}")
endforeach()

set(tickbus_soname "@rpath/${tickbus_file}")
set(rename "")
if(TICKBUS_SHARED AND APPLE)
    # Cargo records the path at which it was built.
    set(rename COMMAND install_name_tool -id "${tickbus_soname}" ${copies})
endif()

# It runs in every build, as only cargo knows what is out of date.
add_custom_target(tickbus_cargo ALL
    COMMAND "${TICKBUS_CARGO}" build ${arguments}
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${originals} "${PROJECT_BINARY_DIR}"
    ${rename}
    BYPRODUCTS ${copies}
    WORKING_DIRECTORY "${checkout}"
    USES_TERMINAL VERBATIM)
