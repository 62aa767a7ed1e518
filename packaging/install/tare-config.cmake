# Gives tare::tare (shared), tare::static and tare::heap.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tare-targets.cmake)
