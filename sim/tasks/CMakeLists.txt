muster_module(task_sim
  SOURCES controller_model.cpp driver_model.cpp engine_model.cpp referee.cpp scenario.cpp world.cpp
  USES base spec protocol scheduler tasks)
# For sim/universe.h, which needs nothing of the other simulator.
target_include_directories(muster_task_sim PUBLIC ${PROJECT_BINARY_DIR}/include/sim)

add_executable(muster-task-sim main.cpp)
target_link_libraries(muster-task-sim PRIVATE muster_task_sim CLI11::CLI11)
add_test(NAME task_sim.fixed_seeds COMMAND muster-task-sim --seeds 500)
