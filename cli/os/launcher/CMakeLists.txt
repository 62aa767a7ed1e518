# The process that commands are started from. A child inherits its parent's peak RSS, so
# this one links libc alone and takes no sanitizer.
add_executable(tare-launcher main.c own_time.c sleep_sum.c turns.c usage.c ../process_tree.c ../remove.c
               ../tree_counter.c ${PROJECT_SOURCE_DIR}/lib/base/vector.c)
target_include_directories(tare-launcher PRIVATE ../.. ${PROJECT_SOURCE_DIR}/lib)
# Binding now keeps the dynamic linker out of the timed stretch between vfork and exec.
target_link_options(tare-launcher PRIVATE LINKER:-z,now)
set_target_properties(tare-launcher PROPERTIES TARE_UNSANITIZED ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tare_strict(tare-launcher)
add_dependencies(tare tare-launcher)

file(RELATIVE_PATH to_libexec ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/tare)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(../companions.c TARGET_DIRECTORY tare_tool PROPERTIES
  COMPILE_DEFINITIONS "TARE_BIN_TO_LIBEXEC=\"${to_libexec}\";TARE_BIN_TO_LIB=\"${to_lib}\"")
