cmake_minimum_required(VERSION 3.25)
project(muster VERSION 0.1.0 LANGUAGES CXX)

option(MUSTER_TESTS "Build the unit tests and the simulator" OFF)
set(MUSTER_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(MUSTER_FUZZ "Build the fuzzer, which needs Clang" OFF)
option(MUSTER_UNITY "In a release build, compile each library as one file" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Unity.cmake)
include(cmake/Module.cmake)

foreach(module IN ITEMS base net spec tls protocol kube scheduler store engine core core/service
                        core/tasks metrics plan runner gateway controller pages operator
                        pod_operator manager cli)
  add_subdirectory(src/${module})
endforeach()
include(cmake/Package.cmake)

if(MUSTER_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(sim)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/kube)
endif()

if(MUSTER_TESTS OR MUSTER_FUZZ)
  add_subdirectory(fuzz)
endif()
