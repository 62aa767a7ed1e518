# The tare program. All but main() is an archive, so that tests and fuzzers can link it.
# A subfolder with a CMakeLists.txt of its own is a separate program.
pkg_check_modules(TOOL_LIBRARIES REQUIRED IMPORTED_TARGET
                  json-c yaml-0.1 ncursesw libmicrohttpd zlib sqlite3 libpcre2-8 icu-uc libdw
                  libprotobuf-c snappy)
# Only its headers: util/curl.c loads it.
pkg_check_modules(CURL REQUIRED libcurl>=7.68)
find_program(PROTOC_C protoc-c REQUIRED)
# These have no pkg-config file. libiberty demangles C++ and Rust.
find_library(CSV_LIBRARY csv REQUIRED)
find_library(IBERTY_LIBRARY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt os/*/CMakeLists.txt)
foreach(program IN LISTS programs)
  cmake_path(GET program PARENT_PATH folder)
  file(GLOB_RECURSE program_sources ${folder}/*.c)
  list(REMOVE_ITEM sources ${program_sources})
endforeach()

set(messages ${CMAKE_CURRENT_BINARY_DIR}/messages)
file(MAKE_DIRECTORY ${messages})
add_custom_command(OUTPUT ${messages}/prometheus.pb-c.c ${messages}/prometheus.pb-c.h
                   COMMAND ${PROTOC_C} --c_out=${messages} prometheus.proto
                   WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/serve/wire
                   DEPENDS serve/wire/prometheus.proto)
add_library(tare_messages STATIC ${messages}/prometheus.pb-c.c)
target_include_directories(tare_messages SYSTEM PUBLIC ${messages})
target_link_libraries(tare_messages PUBLIC PkgConfig::TOOL_LIBRARIES)

add_library(tare_tool STATIC ${sources})
target_include_directories(tare_tool PUBLIC . ${CURL_INCLUDE_DIRS})
target_compile_definitions(tare_tool PUBLIC TARE_RELEASE="${PROJECT_VERSION}")
target_link_libraries(tare_tool PUBLIC tare_internal tare_messages ${CSV_LIBRARY}
                      ${IBERTY_LIBRARY} ${CMAKE_DL_LIBS})
tare_embed(tare_tool commands/gate_example.yaml report/html/page.css report/html/flame.js)
tare_strict(tare_tool)

add_executable(tare main.c)
target_link_libraries(tare PRIVATE tare_tool)
target_link_options(tare PRIVATE LINKER:--as-needed)
set_target_properties(tare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tare_strict(tare)
add_dependencies(tare tare_heap tare_sites)

add_subdirectory(os/launcher)
tare_add_subdirectories()
