# The language level, warnings and sanitizers, and the helpers that every folder uses.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

# A target that can't run under a sanitizer (an allocator, a program whose memory is
# measured) sets the property TARE_UNSANITIZED.
if(TARE_BUILD_FUZZERS)
  set(TARE_SANITIZE address,undefined,fuzzer-no-link)
endif()
if(TARE_SANITIZE)
  set(sanitizers ${TARE_SANITIZE})
  if(TARE_SANITIZE STREQUAL "address")
    set(sanitizers address,undefined)
  endif()
  set(sanitized "$<NOT:$<BOOL:$<TARGET_PROPERTY:TARE_UNSANITIZED>>>")
  add_compile_options(-g1 -O1 -fno-omit-frame-pointer -fno-sanitize-recover=all
                      "$<${sanitized}:-fsanitize=${sanitizers}>")
  add_link_options("$<${sanitized}:-fsanitize=${sanitizers}>")
endif()

# Holds product source, as against tests, to the strict warnings.
function(tare_strict target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wformat=2
                         $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes -Wstrict-prototypes>
                         $<$<BOOL:${TARE_WERROR}>:-Werror>)
endfunction()

# Adds each subfolder that has a CMakeLists.txt.
function(tare_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
