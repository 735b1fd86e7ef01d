muster_module(task_sim
  SOURCES controller_model.cpp driver_model.cpp engine_model.cpp referee.cpp scenario.cpp world.cpp
  USES base spec protocol scheduler tasks)
# For sim/universe.h, which needs nothing of the other simulator.
target_include_directories(muster_task_sim PUBLIC ${PROJECT_BINARY_DIR}/include/sim)

add_executable(muster-task-sim main.cpp)
target_link_libraries(muster-task-sim PRIVATE muster_task_sim muster_seeds)
add_test(NAME sim.task_seeds COMMAND muster-task-sim --seeds 1000)
