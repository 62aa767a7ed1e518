# What `cmake --install` and CPack lay down. Every path in it is relative, so the tree can move.
include(CMakePackageConfigHelpers)
set(templates ${PROJECT_SOURCE_DIR}/packaging/install)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tare)

set_target_properties(tare_shared PROPERTIES EXPORT_NAME tare)
set_target_properties(tare_static PROPERTIES EXPORT_NAME static)
set_target_properties(tare_heap PROPERTIES EXPORT_NAME heap)
install(TARGETS tare_shared tare_static tare_heap EXPORT tare-targets)
install(EXPORT tare-targets NAMESPACE tare:: DESTINATION ${package_folder})
write_basic_package_version_file(tare-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${templates}/tare-config.cmake ${PROJECT_BINARY_DIR}/tare-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY include/tare TYPE INCLUDE)
install(FILES ${templates}/libtare.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)

# One pkg-config file serves the build folder, and one the installation.
set(pc_libdir ${PROJECT_BINARY_DIR})
set(pc_includedir ${PROJECT_SOURCE_DIR}/include)
configure_file(${templates}/tare.pc.in tare.pc @ONLY)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_libdir "\${pcfiledir}/..")
set(pc_includedir "\${libdir}/${to_headers}")
configure_file(${templates}/tare.pc.in installed/tare.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/installed/tare.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md TYPE DOC)
file(READ LICENSE licence)
configure_file(${templates}/copyright.in copyright @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/copyright TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY packaging TYPE DOC USE_SOURCE_PERMISSIONS PATTERN install EXCLUDE)

if(TARE_BUILD_TOOL)
  install(TARGETS tare)
  install(TARGETS tare-launcher tare_sites DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/tare)
endif()
if(TARGET manual)
  set(manual ${PROJECT_BINARY_DIR}/manual)
  set(share ${CMAKE_INSTALL_DATADIR})
  install(DIRECTORY ${manual}/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 FILES_MATCHING PATTERN *.1)
  install(FILES ${manual}/tare.bash DESTINATION ${share}/bash-completion/completions RENAME tare)
  # Debian's zsh looks in the second under /usr, and everyone else's in the first.
  install(FILES ${manual}/_tare DESTINATION ${share}/zsh/site-functions)
  install(FILES ${manual}/_tare DESTINATION ${share}/zsh/vendor-completions)
  install(FILES ${manual}/tare.fish DESTINATION ${share}/fish/vendor_completions.d)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tare developers")
set(CPACK_PACKAGE_DESCRIPTION "tare compares two builds in random pairs and gives a verdict that says
where the time went. libtare instruments a C or C++ program for it, for a
terminal dashboard and for Prometheus.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4) # loaded on first use, so not found by the above
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, linux-perf, pkg-config")
include(CPack)
