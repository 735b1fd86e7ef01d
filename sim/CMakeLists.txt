muster_module(sim
  SOURCES app_model.cpp controller_model.cpp engine_model.cpp explained.cpp gateway_model.cpp
          narration.cpp pipeline.cpp referee.cpp referee_calls.cpp referee_effects.cpp
          runner_model.cpp scenario.cpp settled.cpp world.cpp
  USES base spec protocol scheduler core)

add_executable(muster-sim main.cpp)
target_link_libraries(muster-sim PRIVATE muster_sim muster_seeds)
add_test(NAME sim.fixed_seeds COMMAND muster-sim --seeds 3000)

add_executable(muster-core-bench core_bench.cpp)
target_link_libraries(muster-core-bench PRIVATE muster_sim)

add_subdirectory(seeds)
add_subdirectory(plan)
add_subdirectory(service)
add_subdirectory(tasks)

add_executable(muster-placement-bench placement_bench.cpp)
target_link_libraries(muster-placement-bench PRIVATE muster_scheduler)
