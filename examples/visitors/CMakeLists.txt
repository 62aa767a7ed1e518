# One program before and after a bad change. Neither links libtare.
add_executable(visitors visitors.c)
add_executable(visitors-changed visitors.c)
target_compile_definitions(visitors-changed PRIVATE CHANGED)
foreach(target visitors visitors-changed)
  target_compile_options(${target} PRIVATE -g)
  tare_strict(${target})
endforeach()
