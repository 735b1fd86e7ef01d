# muster_kube_test(NAME SOURCES ... [USES modules...] [LINKS libraries...])
#
# Builds the GoogleTest program NAME_kube_test. CTest leaves it to test_contracts.py, which runs it
# in the lab if this folder has NAME_kube_test.cpp. It can include tests/unit/MODULE/FILE.h as
# "MODULE/FILE.h".
function(muster_kube_test name)
  muster_test_program(${name}_kube_test ${ARGN})
  target_include_directories(${name}_kube_test PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
  add_dependencies(kube_tests ${name}_kube_test)
endfunction()

add_custom_target(kube_tests)

add_library(lab_space STATIC EXCLUDE_FROM_ALL lab_space.cpp)
target_compile_options(lab_space PRIVATE -O0)
target_include_directories(lab_space PUBLIC ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(lab_space PUBLIC fake_kube_api PRIVATE muster_spec)

muster_kube_test(api SOURCES api_kube_test.cpp USES kube LINKS lab_space)
muster_kube_test(store SOURCES store_kube_test.cpp ../unit/store/store_contract.cpp USES store
                 LINKS lab_space)
muster_kube_test(engine SOURCES engine_kube_test.cpp ../unit/engine/engine_contract.cpp
                 ../unit/engine/engine_rig.cpp USES engine LINKS lab_space)
