# libtare-heap. It carries a hidden copy of libtare's internals, and so has a segment of its own.
file(GLOB sources CONFIGURE_DEPENDS *.c)

# It is loaded into programs that have no sanitizer, so neither may that copy.
if(TARE_SANITIZE)
  file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS ../lib/*.c)
  add_library(tare_unsanitized STATIC EXCLUDE_FROM_ALL ${library_sources})
  target_include_directories(tare_unsanitized PUBLIC ../lib ../include)
  target_compile_options(tare_unsanitized PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(tare_unsanitized PUBLIC Threads::Threads m)
  set_target_properties(tare_unsanitized PROPERTIES POSITION_INDEPENDENT_CODE ON
                        C_VISIBILITY_PRESET hidden TARE_UNSANITIZED ON)
else()
  add_library(tare_unsanitized ALIAS tare_internal)
endif()

add_library(tare_heap SHARED ${sources})
# By its file, which leaves out libm: no code that stays needs it, and every host would load it.
target_link_libraries(tare_heap PRIVATE $<TARGET_FILE:tare_unsanitized> Threads::Threads
                      ${CMAKE_DL_LIBS})
target_include_directories(tare_heap PRIVATE ../lib ../include)
# The compiler must not take this malloc for the one that it knows.
target_compile_options(tare_heap PRIVATE -fno-builtin -falign-functions=64)
target_link_options(tare_heap PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections
                    LINKER:--no-undefined LINKER:--exclude-libs,ALL
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(tare_heap PROPERTIES OUTPUT_NAME tare-heap TARE_UNSANITIZED ON
                      VERSION ${TARE_ABI_VERSION}.0.0 SOVERSION ${TARE_ABI_VERSION}
                      C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tare_strict(tare_heap)
add_library(tare::heap ALIAS tare_heap)

if(TARE_BUILD_TOOL)
  add_subdirectory(sites)
endif()
