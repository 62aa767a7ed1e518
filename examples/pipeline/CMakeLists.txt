add_executable(pipeline pipeline.c backend_cpu.c checkpoints.c spool.c)
target_link_libraries(pipeline PRIVATE tare::static ${CMAKE_DL_LIBS})
tare_strict(pipeline)

# Without OpenCL's headers the filter runs on the CPU alone.
find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  target_sources(pipeline PRIVATE backend_opencl.c)
  target_compile_definitions(pipeline PRIVATE WITH_OPENCL CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(pipeline PRIVATE OpenCL::OpenCL)
endif()
