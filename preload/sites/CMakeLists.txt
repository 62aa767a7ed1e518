# libtare-sites, which tare preloads in the unjudged trials that look for an allocation.
add_library(tare_sites MODULE interposed.c sites.c ../next.c)
target_include_directories(tare_sites PRIVATE .. ../../lib ../../include)
target_link_libraries(tare_sites PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(tare_sites PRIVATE -fno-builtin)
target_link_options(tare_sites PRIVATE LINKER:-z,now LINKER:--no-undefined
                    LINKER:-soname,libtare-sites.so.${TARE_ABI_VERSION})
set_target_properties(tare_sites PROPERTIES OUTPUT_NAME tare-sites TARE_UNSANITIZED ON
                      C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
tare_strict(tare_sites)
