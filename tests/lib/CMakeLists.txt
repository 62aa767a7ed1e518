# The tests that time scopes, again as on a machine whose cycle counter can't be used.
foreach(name timers hot_paths cpp)
  tare_add_test(lib.${name}_without_cycle_counter
                ${CMAKE_COMMAND} -E env TARE_CLOCK=monotonic $<TARGET_FILE:lib.${name}>)
endforeach()

# A plugin that the hosts of e2e/library/test_library_hosts.py load and unload, linked both ways.
foreach(linkage shared static)
  add_library(plugin_${linkage} MODULE plugin.c)
  target_link_libraries(plugin_${linkage} PRIVATE tare_${linkage} m)
endforeach()
target_link_options(plugin_static PRIVATE LINKER:--exclude-libs,ALL)
