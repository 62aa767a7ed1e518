# Programs whose true cost is known, for e2e/library/test_stages.py and test_heap.py. None may have a
# sanitizer, which brings its own allocator and shadow memory.
function(known_cost name)
  cmake_parse_arguments(PARSE_ARGV 1 the "" "" "SOURCES;LIBRARIES")
  add_executable(stages.${name} ${the_SOURCES})
  target_compile_options(stages.${name} PRIVATE -Wall -fno-builtin)
  target_link_libraries(stages.${name} PRIVATE Threads::Threads ${the_LIBRARIES})
  set_target_properties(stages.${name} PROPERTIES OUTPUT_NAME ${name} TARE_UNSANITIZED ON)
endfunction()

add_library(stages.busy_library SHARED busy_library.c)
target_compile_options(stages.busy_library PRIVATE -fno-builtin)
set_target_properties(stages.busy_library PROPERTIES TARE_UNSANITIZED ON)

known_cost(staged SOURCES staged.c LIBRARIES tare_unsanitized)
known_cost(staged_linked SOURCES staged.c LIBRARIES tare_unsanitized tare::heap -no-pie)
known_cost(guarded SOURCES guarded.cpp LIBRARIES tare_unsanitized)
known_cost(allocating SOURCES allocating.c)
known_cost(allocating_static SOURCES allocating.c LIBRARIES -static)
known_cost(allocating_own SOURCES allocating.c own_allocator.c)
known_cost(allocating_around SOURCES allocating.c
           LIBRARIES -Wl,--no-as-needed stages.busy_library)
