# Writes the man pages, the shell completions and the list of flags from the command tables.
# It runs on the build machine, so a cross build goes without them.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_executable(tare-manual main.c man_page.c completions.c)
target_link_libraries(tare-manual PRIVATE tare_tool)
tare_strict(tare-manual)

set(folder ${PROJECT_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${folder}/flags.txt COMMAND tare-manual ${folder} DEPENDS tare-manual)
add_custom_target(manual ALL DEPENDS ${folder}/flags.txt)
