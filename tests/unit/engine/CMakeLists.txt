muster_unit_test(engine
  SOURCES detect_test.cpp engine_contract.cpp engine_rig.cpp local_engine_test.cpp
          local_gang_test.cpp local_worker_test.cpp runner_process_test.cpp
          foreman_test.cpp manifest_test.cpp plan_test.cpp pod_world.cpp)

add_executable(engine_victim victim.cpp)
target_link_libraries(engine_victim PRIVATE muster_engine)
add_dependencies(engine_test engine_victim muster-runner)
