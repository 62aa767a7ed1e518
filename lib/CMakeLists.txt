# libtare, three ways: shared, static, and with its internals open to the tool and the tests.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

add_library(tare_objects OBJECT ${sources})
target_include_directories(tare_objects PRIVATE . ${public_headers})
target_compile_options(tare_objects PRIVATE -ffunction-sections -fdata-sections)
set_target_properties(tare_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
tare_strict(tare_objects)

add_library(tare_shared SHARED $<TARGET_OBJECTS:tare_objects>)
# Threads keep pointers into the library, so dlclose must not unmap it.
target_link_options(tare_shared PRIVATE LINKER:-z,nodelete LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libtare.map)
set_target_properties(tare_shared PROPERTIES VERSION ${TARE_ABI_VERSION}.0.0
                      SOVERSION ${TARE_ABI_VERSION}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libtare.map)

# One object with its hidden symbols made local, so that no internal name can
# collide with one of the host's. CMake pairs clang with lld, whose older releases
# can't dissolve section groups.
set(partial_linker ${CMAKE_LINKER})
if(CMAKE_LINKER MATCHES "lld[^/]*$")
  find_program(TARE_GNU_LINKER NAMES ld.bfd ld REQUIRED)
  set(partial_linker ${TARE_GNU_LINKER})
endif()
add_custom_command(OUTPUT tare.o
  COMMAND ${partial_linker} -r --force-group-allocation -o tare.o $<TARGET_OBJECTS:tare_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden tare.o
  DEPENDS tare_objects $<TARGET_OBJECTS:tare_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(tare_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/tare.o)

foreach(library tare_shared tare_static)
  target_include_directories(${library} PUBLIC ${public_headers})
  target_link_libraries(${library} PUBLIC Threads::Threads PRIVATE m)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME tare LINKER_LANGUAGE C
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_library(tare::tare ALIAS tare_shared)
add_library(tare::static ALIAS tare_static)

add_library(tare_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tare_objects>)
target_include_directories(tare_internal PUBLIC . ${public_headers})
target_link_libraries(tare_internal PUBLIC Threads::Threads m)
