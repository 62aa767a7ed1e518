add_executable(bench.top.busy_series busy_series.c)
target_link_libraries(bench.top.busy_series PRIVATE tare::tare)
set_target_properties(bench.top.busy_series PROPERTIES OUTPUT_NAME busy_series)
