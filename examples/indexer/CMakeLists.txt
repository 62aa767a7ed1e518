pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
add_executable(indexer indexer.c)
target_link_libraries(indexer PRIVATE tare::static PkgConfig::SQLITE)
tare_strict(indexer)
