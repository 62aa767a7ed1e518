add_executable(bench.probes.calls calls.cpp)
target_include_directories(bench.probes.calls PRIVATE ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(bench.probes.calls PRIVATE tare::tare)
set_target_properties(bench.probes.calls PROPERTIES OUTPUT_NAME calls)
