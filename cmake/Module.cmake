# muster_module(NAME SOURCES ... [USES modules...] [LINKS libraries...])
#
# Makes the current folder the library muster_NAME. Its headers are included as "NAME/file.h", and
# only by the modules that list it under USES, so a wrong include fails the build.
function(muster_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;LINKS" ${ARGN})
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)
  list(TRANSFORM ARG_USES PREPEND muster_)

  add_library(muster_${name} STATIC ${ARG_SOURCES})
  muster_unity(muster_${name})
  target_include_directories(muster_${name} PUBLIC ${include_root})
  target_link_libraries(muster_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
endfunction()

# muster_test_program(TARGET SOURCES ... [USES modules...] [LINKS libraries...])
function(muster_test_program target)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;LINKS" ${ARGN})
  list(TRANSFORM ARG_USES PREPEND muster_)
  add_executable(${target} ${ARG_SOURCES})
  muster_unity(${target})
  # Tests spend longer in the optimiser than they run.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE ${ARG_USES} ${ARG_LINKS} GTest::gmock GTest::gtest_main)
endfunction()

# muster_unit_test(MODULE SOURCES ... [USES modules...] [LINKS libraries...])
#
# Builds the GoogleTest program MODULE_test, which CTest runs.
function(muster_unit_test module)
  muster_test_program(${module}_test USES ${module} ${ARGN})
  gtest_discover_tests(${module}_test DISCOVERY_MODE PRE_TEST)
endfunction()
