# The header-only adapters. Each real one is built where its toolkit is, and skips without a
# device. They are held to the strict warnings, since they are compiled into users' programs.
function(tare_add_device_test name)
  add_executable(devices.${name} test_${name}.c)
  target_include_directories(devices.${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(devices.${name} PRIVATE tare::static PkgConfig::CMOCKA ${ARGN})
  set_target_properties(devices.${name} PROPERTIES OUTPUT_NAME test_${name})
  tare_strict(devices.${name})
  tare_add_test(devices.${name} devices.${name})
endfunction()

tare_add_device_test(cuda_stand_in)
target_include_directories(devices.cuda_stand_in PRIVATE stand_in)

# The vendors' libraries are not built for the sanitizers, and leak by design.
find_package(OpenCL QUIET)
if(OpenCL_FOUND AND NOT TARE_SANITIZE STREQUAL "thread")
  tare_add_device_test(opencl OpenCL::OpenCL)
  set_property(TEST devices.opencl APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
               POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl)
endif()

if(NOT TARE_SANITIZE)
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::cudart)
    tare_add_device_test(cuda CUDA::cudart)
  endif()
endif()
