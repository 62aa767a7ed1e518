# Tests are found by name, and each file is one CTest test:
#   lib/test_*.c, lib/test_*.cpp   cmocka, with libtare's internals        (lib.NAME)
#   cli/test_*.c                   cmocka, with the tool's internals       (cli.NAME)
#   e2e/AREA/test_*.py             unittest, on the built programs         (e2e.NAME)
#   interop/test_*.py              the same, with large servers and tools  (interop.NAME)
#   slow/test_*.py                 the same, with builds or large inputs   (slow.NAME)
# The last two are left to scripts/test --all.
# programs/*.c and *.cpp are what the e2e tests run, built on libtare.a as a user would.
# workloads/*.c are the same without libtare or sanitizers, so that their cost is known.
# A subfolder with a CMakeLists.txt builds whatever needs more than that.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's Python is the one that sees the packaged SciPy.
find_program(TARE_PYTHON python3 HINTS /usr/bin REQUIRED)

# A file whose tests all skip is shown as skipped. Single skips are listed after the summary.
set(skips ${PROJECT_BINARY_DIR}/tests/skips.txt)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CTestCustom.cmake @ONLY CONTENT [[
set(CTEST_CUSTOM_PRE_TEST "truncate --size=0 \"@skips@\"")
set(CTEST_CUSTOM_POST_TEST "sort \"@skips@\"")
]])

# The slow tests start first and these next, so that no long one runs alone at the end.
set(long_tests e2e.bisect e2e.budgets_in_force e2e.change e2e.counting e2e.gate e2e.limits
               e2e.manual e2e.same_program e2e.services e2e.suites e2e.tools e2e.where cli.tails)

function(tare_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment TARE_TEST_BUILD=${PROJECT_BINARY_DIR} TARE_TEST_SOURCE=${PROJECT_SOURCE_DIR}
                  TARE_TEST_SANITIZE=${TARE_SANITIZE} PYTHONDONTWRITEBYTECODE=1
                  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support
                  TARE_TEST_SKIPS=${PROJECT_BINARY_DIR}/tests/skips.txt
                  TARE_DIR=${PROJECT_BINARY_DIR}/tests/segments-${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "${environment}")
  if(name MATCHES "^slow\\.")
    set_tests_properties(${name} PROPERTIES COST 100)
  elseif(name IN_LIST long_tests OR name MATCHES "^interop\\.")
    set_tests_properties(${name} PROPERTIES COST 30)
  endif()
endfunction()

# Builds FOLDER/PATTERN into build/tests/FOLDER, and lists the targets in `targets`.
function(tare_add_programs folder pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/${pattern}.c ${folder}/${pattern}.cpp)
  set(targets "")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    string(REGEX REPLACE "^test_" "" target ${name})
    set(target ${folder}.${target})
    add_executable(${target} ${source})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_compile_options(${target} PRIVATE -Wall)
    target_link_libraries(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${folder})
    list(APPEND targets ${target})
  endforeach()
  set(targets ${targets} PARENT_SCOPE)
endfunction()

tare_add_programs(lib test_* tare_internal PkgConfig::CMOCKA)
set(unit_tests ${targets})
if(TARE_BUILD_TOOL)
  tare_add_programs(cli test_* tare_tool PkgConfig::CMOCKA)
  # A lane looks for the launcher beside the program that it is in.
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cli)
  file(CREATE_LINK ../../tare-launcher ${CMAKE_CURRENT_BINARY_DIR}/cli/tare-launcher SYMBOLIC)
  list(APPEND unit_tests ${targets})
endif()
foreach(test IN LISTS unit_tests)
  tare_add_test(${test} ${test})
endforeach()

tare_add_programs(programs * tare_static m)
tare_add_programs(workloads * Threads::Threads m)
foreach(target IN LISTS targets)
  set_target_properties(${target} PROPERTIES TARE_UNSANITIZED ON)
endforeach()
target_compile_options(workloads.phases PRIVATE -O2 -g -fomit-frame-pointer)

if(TARE_BUILD_TOOL)
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       e2e/*/test_*.py interop/test_*.py slow/test_*.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE "/.*test_(.*)\\.py$" ".\\1" name ${script})
    tare_add_test(${name} ${TARE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/support/run_file.py
                  ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  endforeach()
endif()

tare_add_subdirectories()
